"""The selector for numbers."""

import numpy as np
import pytest

import dataeff_core as dataeff
from dataeff_core import Query
from dataeff_core.data import toy_data
from dataeff_numbers import VarianceReduction, variance_reduction
from dataeff_numbers.kernel import Kernel
from dataeff_numbers.space import Space


def choose(pool, count, labelled=(), labels=()):
    query = Query(
        pool=pool,
        labelled=np.array(labelled, np.int64),
        labels=np.array(labels, float),
        count=count,
        n_classes=1,
        seed=0,
        device="cpu",
        features=lambda: pool,
        probabilities=None,
    )
    return VarianceReduction().choose(query).tolist()


@pytest.mark.parametrize("labelled", [[], [3]])
def test_each_pick_leaves_the_least_variance_by_brute_force(labelled):
    pool = np.random.RandomState(0).randn(30, 3).astype(np.float32)
    kernel = Kernel.usual(Space.of(pool, uses_ranks=True))
    prior = kernel.covariances(kernel.points(pool), kernel.points(pool))
    others = np.setdiff1d(np.arange(30), labelled)

    def variance_left(rows):
        among = prior[np.ix_(rows, rows)] + kernel.noise * np.eye(len(rows))
        return (prior - prior[:, rows] @ np.linalg.solve(among, prior[rows])).diagonal()[others].sum()

    expected = list(labelled)
    for _ in range(5):
        expected.append(min(set(others) - set(expected), key=lambda row: variance_left([*expected, row])))
    assert choose(pool, 5, labelled, [1.0] * len(labelled)) == expected[len(labelled) :]


def test_copies_come_last_and_rounds_can_empty_the_pool(monkeypatch):
    monkeypatch.setattr(variance_reduction, "_PICKS_PER_ROUND", 4)
    pool = np.float32(np.repeat(np.arange(6), [20, 1, 1, 1, 1, 1]))[:, None]
    picks = choose(pool, 23, labelled=[0, 20], labels=[1, 2])
    assert sorted(picks[:4]) == [21, 22, 23, 24] and sorted([0, 20, *picks]) == list(range(25))


def test_it_suits_numbers_alone():
    infos = [toy_data(3, 6, (4,), target=target).info() for target in ("class", "number", "tags")]
    assert [VarianceReduction().suits(info) for info in infos] == [False, True, False]


@pytest.mark.slow
def test_it_beats_random_labels_under_another_learner():
    from sklearn.datasets import make_friedman2

    vectors, labels = make_friedman2(500, noise=40, random_state=0)
    train, test = (
        dataeff.Samples(np.float32(vectors[rows]), labels[rows]) for rows in np.split(np.arange(500), 2)
    )
    result = dataeff.run(
        datasets={"friedman": dataeff.Data((), train, test, target="number")},
        learners="raw(head=knn)",
        selectors=["random", "variance-reduction"],
        protocols="active-curve(labels=[8], start=4)",
        repeats=6,
        quiet=True,
    )
    scores = result.to_frame().groupby("selector")["r2"].mean()
    assert scores["variance-reduction"] > scores["random"] + 0.1
