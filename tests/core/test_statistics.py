import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats as scipy_stats

from dataeff_core.analysis import stats
from dataeff_core.analysis.powerlaw import Unsupported, fit_power_law
from dataeff_reports.boards.curves import area_weights, labels_needed
from dataeff_reports.boards.significance import holm


def column(values):
    return dict(enumerate(values))


@given(st.integers(2, 30), st.integers(0, 999))
def test_intervals_and_p_values_are_scipys(n, seed):
    values = np.random.RandomState(seed).randn(n)
    ours, theirs = stats.estimate_mean(column(values)), scipy_stats.ttest_1samp(values, 0)
    assert (ours.mean - ours.margin, ours.mean + ours.margin) == pytest.approx(
        tuple(theirs.confidence_interval())
    )
    assert ours.p_value == pytest.approx(theirs.pvalue)


def test_the_trimmed_mean_drops_the_best_and_worst_of_seven():
    assert stats.estimate_mean(column([100, 1, 2, 3, 4, 5, -50]), trim=1).mean == 3
    assert stats.estimate_mean(column([1, 2, 6]), trim=1).mean == 3


@pytest.mark.parametrize(("counts", "trim"), [((5,), 0), ((7,), 1), ((6, 6, 6), 0), ((10, 10, 4), 0)])
def test_intervals_cover_the_truth(counts, trim):
    random, weights = np.random.RandomState(0), area_weights([1, 5, 50][: len(counts)])
    hits = []
    for _ in range(2000):
        luck = random.randn(10)
        found = stats.weighted_estimate([column(luck[:n] + random.randn(n)) for n in counts], weights, trim)
        hits.append(abs(found.mean) <= found.margin)
    assert 0.93 < np.mean(hits) < (0.97 if len(set(counts)) == 1 else 0.995)


def test_the_test_sets_error_is_wilsons():
    interval = scipy_stats.binomtest(370, 400).proportion_ci(method="wilson")
    assert stats.wilson_interval(370 / 400, 400) == pytest.approx(tuple(interval))


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_area_and_labels_needed_work_over_log_size():
    sizes, values = [1, 10, 1000], [0.2, 0.6, 0.9]
    assert np.dot(area_weights(sizes), values) == pytest.approx(np.trapezoid(values, [0, 1, 3]) / 3)
    assert [str(labels_needed(dict(zip(sizes, values, strict=True)), t)) for t in (0.1, 0.75, 0.95)] == [
        "≤ 1",
        "100",
        "> 1,000",
    ]


SIZES = np.array([5, 10, 20, 50, 100])


@pytest.mark.slow
def test_forecasts_cover_a_known_law():
    random, hits = np.random.RandomState(0), []
    for _ in range(40):
        law = fit_power_law(SIZES, 0.98 - 0.6 * SIZES**-0.5 + 0.003 * random.randn(5), [0.003] * 5)
        at, needed = law.accuracy_at(400), law.size_for(0.94)
        assert at.value == pytest.approx(0.95, abs=0.015) and at.high - at.low < 0.05
        hits += [at.low <= 0.95 <= at.high, needed.low <= 225 <= (needed.high or np.inf)]
    assert np.mean(hits) >= 0.93


@pytest.mark.parametrize(
    ("accuracies", "reason"),
    [
        ([0.5, 0.6, 0.7], "needs 4"),
        ([0.7] * 5, "does not rise"),
        ([0.3, 0.31, 0.3, 0.32, 0.9], "does not fit"),
    ],
)
def test_a_curve_that_supports_no_forecast_is_declined(accuracies, reason):
    with pytest.raises(Unsupported, match=reason):
        fit_power_law(SIZES[: len(accuracies)], accuracies, [0.003] * len(accuracies))


def test_forecasts_stay_within_reach():
    law = fit_power_law(SIZES, 0.9 - 0.6 * SIZES**-0.5, [0.001] * 5)
    for question in (lambda: law.size_for(0.99), lambda: law.accuracy_at(10**6)):
        with pytest.raises(Unsupported):
            question()
