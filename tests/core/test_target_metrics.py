"""The metrics of numbers and tags, against scikit-learn, SciPy and the jackknife."""

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import metrics as sk

from dataeff_core.contract import TARGETS


def numbers(seed, n):
    random = np.random.RandomState(seed)
    labels = random.gamma(4, size=n).round(seed % 2)  # whole numbers have many ties
    predictions = (labels + random.randn(n)).round(seed % 3)
    return labels, predictions, predictions[:, None] + [-1.5, 1.5]


def tags(seed, n):
    random = np.random.RandomState(seed)
    labels = random.rand(n, 4) < [0.1, 0.2, 0.4, 0.7]
    probabilities = (0.3 * labels + 0.7 * random.rand(n, 4)).round(1 + seed % 3)
    return labels, probabilities > 0.55, probabilities


REFERENCES = [
    ("number", "r2", lambda y, p, _: sk.r2_score(y, p)),
    ("number", "bounded_r2", lambda y, p, _: sk.r2_score(y, p)),
    ("number", "rmse", lambda y, p, _: sk.root_mean_squared_error(y, p)),
    ("number", "mae", lambda y, p, _: sk.mean_absolute_error(y, p)),
    ("number", "spearman", lambda y, p, _: spearmanr(y, p).statistic),
    ("number", "coverage", lambda y, p, _: np.mean(abs(y - p) <= 1.5)),
    ("tags", "micro_f1", lambda y, p, _: sk.f1_score(y, p, average="micro")),
    ("tags", "macro_f1", lambda y, p, _: sk.f1_score(y, p, average="macro")),
    ("tags", "mean_average_precision", lambda y, _, scores: sk.average_precision_score(y, scores)),
]
ANSWERS = {"number": numbers, "tags": tags}


@pytest.mark.parametrize(("target", "name", "reference"), REFERENCES)
def test_a_metric_has_the_value_of_the_libraries(target, name, reference):
    for seed in range(4):
        answers = ANSWERS[target](seed, 60)
        assert TARGETS[target].metrics[name].by_item(*answers).mean() == pytest.approx(reference(*answers))


@pytest.mark.parametrize(("target", "name"), [reference[:2] for reference in REFERENCES])
def test_an_items_influence_is_what_leaving_it_out_changes(target, name):
    n = 1500
    by_item = TARGETS[target].metrics[name].by_item
    for seed in range(2):
        answers = ANSWERS[target](seed, n)
        values = by_item(*answers).astype(float)
        without = [by_item(*(np.delete(part, item, 0) for part in answers)).mean() for item in range(20)]
        jackknife = n * values.mean() - (n - 1) * np.array(without)
        assert values[:20] == pytest.approx(jackknife, abs=0.05 * values.std())


def test_one_wild_prediction_costs_at_most_the_floor():
    labels, predictions, _ = numbers(0, 50)
    predictions[0] = 1e6
    metrics = TARGETS["number"].metrics
    assert metrics["r2"].by_item(labels, predictions, None).mean() < -1e6
    assert set(metrics["bounded_r2"].by_item(labels, predictions, None)) == {-1}


def test_constant_and_empty_answers_have_finite_metrics():
    same, varied, no_tags = np.full(5, 0.1), np.arange(5.0), np.zeros((5, 2), bool)
    cases = [
        ("number", same, same),
        ("number", same, varied),
        ("number", varied, same),
        ("tags", no_tags, no_tags),
    ]
    for target, labels, predictions in cases:
        for metric in TARGETS[target].metrics.values():
            values = metric.by_item(labels, predictions, None)
            assert values is None or np.isfinite(values).all()
    assert TARGETS["number"].score(same, same) == 1
    assert TARGETS["number"].score(same, varied) == 0
