"""The heads for numbers, against independent formulas and on awkward labels."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from dataeff_core import Samples, Task
from dataeff_core.contract import Column
from dataeff_numbers import Blend, GaussianProcess, Knn, Ridge, batches, posterior
from dataeff_numbers.kernel import CONSTANT, Evidence, Kernel
from dataeff_numbers.ridge import PENALTIES
from dataeff_numbers.space import Space
from dataeff_numbers.warp import Warp
from dataeff_tables import Forest
from dataeff_tables.number_labels import error_bound, tamed

every_head = pytest.mark.parametrize(
    "head", [Ridge(), Knn(), Forest(trees=20), GaussianProcess(), Blend()], ids=repr
)


def curved(count, seed=0, width=4):
    random = np.random.RandomState(seed)
    vectors = random.randn(count, width).astype(np.float32)
    return vectors, np.sin(2 * vectors[:, 0]) + vectors[:, 1] + 0.3 * random.randn(count)


NEW, TRUTH = curved(400, seed=999)


def fit(head, vectors, labels, **more):
    return head.fit(Task(Samples(np.float32(vectors), np.array(labels, float)), None, 1, **more))


def answers(model, vectors=NEW):
    return np.column_stack([model.predict(vectors), model.intervals(vectors, 0.9)])


def r2(model, vectors=NEW, truth=TRUTH):
    return 1 - np.mean((model.predict(vectors) - truth) ** 2) / truth.var()


def coverage(intervals, truth=TRUTH):
    return np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1]))


# Against independent results


@pytest.mark.parametrize(("count", "width"), [(40, 4), (12, 30)])
def test_ridge_is_scikit_learns_also_in_batches(monkeypatch, count, width):
    from sklearn.linear_model import RidgeCV

    monkeypatch.setattr(batches, "_ROWS", 7)
    vectors, labels = curved(count, width=width)
    exact = vectors.astype(float)
    expected = RidgeCV(PENALTIES * exact.var(0).sum(), store_cv_results=True).fit(exact, labels)
    model = fit(Ridge(), vectors, labels)
    assert model.predict(vectors + 1) == pytest.approx(expected.predict(exact + 1), abs=1e-4)
    left_out = np.sqrt(expected.cv_results_[:, expected.cv_results_.mean(0).argmin()])
    assert model.errors == pytest.approx(left_out * (1 + 0.7 / np.sqrt(count)), abs=1e-4)


def test_knn_is_scikit_learns_with_the_best_left_out_error():
    from sklearn.neighbors import KNeighborsRegressor

    vectors, labels = curved(40)
    rivals = [KNeighborsRegressor(count).fit(vectors, labels) for count in range(1, 33)]
    best = min(rivals, key=lambda rival: np.mean((rival.predict(None) - labels) ** 2))
    assert fit(Knn(), vectors, labels).predict(NEW[:50]) == pytest.approx(best.predict(NEW[:50]), abs=1e-5)
    assert fit(Knn(neighbours=99), vectors, labels).predict(NEW[:1]) == pytest.approx(labels.mean(), abs=1e-5)


def test_the_process_is_scikit_learns_and_its_left_out_answers_are_those_of_refitting():
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    vectors, labels = curved(25)
    space = Space.of(vectors, uses_ranks=False)
    kernel = Kernel(space=space, relevances=np.ones(4), matern=0.8, linear=0.3, noise=0.1)
    theirs = (
        CONSTANT
        + 0.3 * kernels.DotProduct(0, "fixed")
        + 0.8 * kernels.Matern(2, nu=2.5)
        + kernels.WhiteKernel(0.1)
    )
    points, new_points = space.views(vectors)[0], space.views(NEW)[0]

    def expected(rows, at):
        regressor = GaussianProcessRegressor(theirs, optimizer=None).fit(points[rows], labels[rows])
        return np.array(regressor.predict(at, return_std=True))

    found, left_out = posterior.conditioned(kernel, vectors, labels)
    assert np.allclose([found.means(NEW), found.spreads(NEW)], expected(slice(None), new_points), atol=1e-4)
    for row in range(3):
        without = expected(np.arange(25) != row, points[[row]])[:, 0]
        assert np.allclose([left_out.means[row], left_out.spreads[row]], without, atol=1e-4)


def test_the_gradient_of_the_evidence_is_that_of_finite_differences():
    from scipy.optimize import approx_fprime

    vectors, labels = curved(20)
    columns = [Column(name, "number") for name in "abbc"]
    evidence = Evidence(Space.of(np.exp(vectors), columns, uses_ranks=True), np.exp(vectors))
    at = np.random.RandomState(0).randn(4 + 3)
    expected = approx_fprime(at, lambda settings: evidence.loss_and_slopes(settings, labels)[0], 1e-6)
    assert evidence.loss_and_slopes(at, labels)[1] == pytest.approx(expected, abs=1e-3)


def test_labels_beyond_the_landmarks_still_teach(monkeypatch):
    monkeypatch.setattr(posterior, "MOST_LANDMARKS", 40)
    monkeypatch.setattr("dataeff_numbers.kernel.MOST_TO_TUNE_ON", 40)
    monkeypatch.setattr(batches, "_ROWS", 128)
    vectors, labels = curved(600)
    many, few = (fit(GaussianProcess(), vectors[:count], labels[:count]) for count in (600, 40))
    assert len(many.posterior.landmarks) == 40 and r2(many) > r2(few) + 0.02
    assert 0.85 < coverage(many.intervals(NEW, 0.9)) < 0.95


@pytest.mark.parametrize("strength", [0.5, 32, -2])
def test_a_warp_rises_is_undone_and_knows_its_slope(strength):
    values = np.linspace(-2, 3, 50)
    warp = Warp.of(values, strength)
    assert warp.undo(warp.apply(values)) == pytest.approx(values)
    slopes = (warp.apply(values + 1e-7) - warp.apply(values)) / 1e-7
    assert np.exp(warp.log_slopes(values)) == pytest.approx(slopes, rel=1e-3)


# Intervals


@pytest.mark.parametrize(("count", "level"), [(4, 0.9), (8, 0.9), (16, 0.9), (16, 0.5), (30, 0.99)])
def test_the_bound_on_errors_covers_its_level(count, level):
    from scipy.special import erf

    samples = np.abs(np.random.RandomState(0).randn(1000, count))
    covered = np.mean([erf(error_bound(errors, level) / np.sqrt(2)) for errors in samples])
    assert level - 0.012 < covered < level + 0.04


@pytest.mark.parametrize("level", [0, 1, 90])
def test_a_level_that_is_no_share_is_refused(level):
    with pytest.raises(ValueError, match="between 0 and 1"):
        error_bound(np.ones(9), level)


@pytest.mark.slow
@every_head
def test_intervals_cover_their_level_with_16_labels(head):
    models = [fit(head, *curved(16, seed)) for seed in range(25)]
    assert 0.87 < np.mean([coverage(model.intervals(NEW, 0.9)) for model in models]) < 0.95
    assert 0.42 < np.mean([coverage(model.intervals(NEW, 0.5)) for model in models]) < 0.62


# What every head promises


@every_head
def test_the_state_is_plain_and_restores_a_model_that_treats_each_item_alone(head):
    vectors, labels = curved(40)
    model = fit(head, vectors.round(), np.exp(labels))  # rounded, so that distances tie
    np.savez("state.npz", **model.state())
    restored, new = head.restore(dict(np.load("state.npz", allow_pickle=False))), NEW[:12].round()
    one_by_one = np.vstack([answers(restored, row[None]) for row in new])
    assert one_by_one == pytest.approx(answers(model, new))


@every_head
@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1.8, 1e6)])
def test_the_labels_unit_changes_nothing(head, factor, offset):
    vectors, labels = curved(20)
    plain, converted = (
        fit(head, vectors, each) for each in (np.exp(labels), factor * np.exp(labels) + offset)
    )
    assert (answers(converted) - offset) / factor == pytest.approx(answers(plain), abs=1e-4)


@every_head
def test_copies_of_rows_change_nothing_and_a_wild_label_little(head):
    vectors, labels = curved(50)
    clean = fit(head, vectors, labels)
    assert np.array_equal(answers(fit(head, np.tile(vectors, (3, 1)), np.tile(labels, 3))), answers(clean))
    assert r2(fit(head, vectors, np.r_[999_999, labels[1:]])) > r2(clean) - 0.1 > 0.3


@every_head
def test_repeats_whose_labels_differ_all_count(head):
    flags = np.arange(200)[:, None] % 2
    labels = 10 * flags[:, 0] + (np.arange(200) % 10 < 2)
    assert fit(head, flags, labels).predict(np.float32([[0], [1]])) == pytest.approx([0.2, 10.2], abs=0.1)


@every_head
def test_equal_labels_are_predicted_and_only_enough_of_them_give_certainty(head):
    for count, half_width in ((1, np.inf), (3, np.inf), (12, 0)):
        found = answers(fit(head, NEW[:count], [0.1] * count))
        assert np.all(found == [0.1, 0.1 - half_width, 0.1 + half_width])


@every_head
@settings(max_examples=12)
@given(
    labels=st.lists(st.sampled_from([0, 1, 2, -7.5, 1e9]), min_size=1, max_size=7),
    width=st.sampled_from([1, 3, 200]),
    top=st.integers(1, 3),
)
def test_any_few_rows_give_numbers_within_their_intervals(head, labels, width, top):
    vectors = np.random.RandomState(0).randint(top, size=(len(labels) + 3, width)).astype(np.float32)
    numbers, low, high = answers(fit(head, vectors[3:], labels), vectors).T
    assert np.isfinite(numbers).all() and np.all(low <= numbers) and np.all(numbers <= high)


def test_only_a_few_far_labels_are_wild():
    usual = np.arange(20.0)
    assert tamed(np.r_[usual, -9999, -9999, 1e6]).tolist() == [*usual, 0, 0, 19]
    for labels in (np.r_[usual, [1000] * 4], np.r_[np.zeros(20), 5], 2**usual):
        assert np.array_equal(tamed(labels), labels)


# What the default adds


def test_the_blend_leads_on_skewed_labels_and_its_intervals_grow_with_them():
    vectors, labels = curved(60)
    blend, process = (fit(head, vectors, np.exp(labels)) for head in (Blend(), GaussianProcess()))
    assert r2(blend, truth=np.exp(TRUTH)) > r2(process, truth=np.exp(TRUTH)) + 0.05
    widths = np.diff(blend.intervals(NEW, 0.9))[:, 0]
    assert np.median(widths[TRUTH > 1]) > 3 * np.median(widths[TRUTH < -1])
    assert not fit(Blend(), vectors, labels).warp.strength


def test_the_blend_leads_on_skewed_columns_whatever_their_units():
    def skewed(vectors):
        return np.exp(1.5 * vectors) * np.float32([1e-3, 1e4, 1, 1])

    vectors, labels = curved(40)
    pool = skewed(curved(500, seed=1)[0])
    blend, process = (
        fit(head, skewed(vectors), labels, unlabelled=pool) for head in (Blend(), GaussianProcess())
    )
    assert r2(blend, skewed(NEW)) > max(0.65, r2(process, skewed(NEW)) + 0.1)


def test_the_trees_get_the_share_that_they_earn():
    vectors, _ = curved(150)
    steps = (vectors[:, 0] > 0) * 1.0 + (vectors[:, 1] > 0)
    assert fit(Blend(), vectors, steps).tree_share > 0.3
    assert fit(Blend(), vectors, vectors[:, 0]).tree_share < 0.05


def test_a_number_beside_a_wide_embedding_has_its_own_relevance():
    vectors, _ = curved(260, width=301)
    vectors[:, 1:] /= np.sqrt(300)
    columns = (Column("amount", "number"), *[Column("note", "text")] * 300)
    model = fit(Blend(), vectors[:60], np.abs(vectors[:60, 0]), columns=columns)
    amount, *note = model.posterior.kernel.relevances
    assert len(set(note)) == 1 and amount > 5 * note[0]
    assert r2(model, vectors[60:], np.abs(vectors[60:, 0])) > 0.9
