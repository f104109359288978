"""Each selector against its definition, and against scikit-activeml where that is installed."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.cluster import KMeans

from dataeff_core import Query
from dataeff_selectors import Badge, Entropy, Herding, ProbCover, UnsureHerding, coverage
from dataeff_selectors.coverage import directions

RANDOM = np.random.RandomState(0)
CLASSES = RANDOM.randint(4, size=150)
FEATURES = (RANDOM.randn(4, 40)[CLASSES] + RANDOM.randn(150, 6) @ RANDOM.randn(6, 40) / 3).astype(np.float32)
PROBABILITIES = softmax(FEATURES[:, :4], axis=1)
POINTS = FEATURES - FEATURES.mean(0)
POINTS /= np.linalg.norm(POINTS, axis=1, keepdims=True)


def chosen(selector, count, labelled=(), seed=0, features=FEATURES):
    labelled = np.array(labelled, int)
    query = Query(
        pool=features,
        labelled=labelled,
        labels=CLASSES[labelled],
        count=count,
        n_classes=4,
        seed=seed,
        device="cpu",
        features=features.copy,
        probabilities=PROBABILITIES.copy,
    )
    return selector.choose(query).tolist()


def assert_greedy(rows, labelled, kernel, weights=1):
    """Each row raises the objective as much as any other would. Ties may fall either way."""
    for n, row in enumerate(rows):
        covered = kernel[[*labelled, *rows[:n]]].max(0, initial=0)
        objectives = (np.maximum(kernel, covered) * weights).mean(1)
        assert objectives[row] == pytest.approx(objectives.max(), abs=1e-6)
    assert len({*rows, *labelled}) == len(rows) + len(labelled)


def peer_labels(labelled):
    return np.where(np.isin(range(150), labelled), CLASSES, np.nan)


def test_entropy_takes_the_flattest_predictions():
    order = np.argsort(-entropy(PROBABILITIES, axis=1))
    assert chosen(Entropy(), 5, order[:2]) == order[2:7].tolist()


@pytest.mark.parametrize("labelled", [[], [3, 70, 71]])
def test_herding_is_greedy_on_its_objective(labelled):
    kernel, ordered = np.exp(-cdist(POINTS, POINTS, "sqeuclidean")), np.sort(PROBABILITIES)
    assert_greedy(chosen(Herding(), 60, labelled), labelled, kernel)
    assert_greedy(
        chosen(UnsureHerding(), 60, labelled), labelled, kernel, 1 - ordered[:, -1] + ordered[:, -2]
    )


def test_probcover_is_greedy_with_the_largest_pure_balls():
    distances = cdist(POINTS, POINTS)
    radius = np.sqrt(2 - 2 * ProbCover(0.9).edge(directions(FEATURES), 4, 0))
    clusters = KMeans(4, n_init=5, random_state=0).fit_predict(POINTS)
    purity = 1 - ((distances < radius) & (clusters[:, None] != clusters)).any(1).mean()
    assert purity == pytest.approx(0.9, abs=0.015)
    assert_greedy(chosen(ProbCover(0.9), 40, [5]), [5], 1.0 * (distances < radius))


def test_badge_is_k_means_plus_plus_on_the_whole_gradients():
    errors = PROBABILITIES - np.eye(4)[PROBABILITIES.argmax(1)]
    gradients = np.einsum("nc,nd->ncd", errors, FEATURES).reshape(150, -1)[2:]
    random, rows = np.random.RandomState(7), [np.linalg.norm(gradients, axis=1).argmax()]
    while len(rows) < 25:
        squares = cdist(gradients, gradients[rows], "sqeuclidean").min(1)
        rows.append(random.choice(148, p=squares / squares.sum()))
    assert chosen(Badge(), 25, [0, 1], seed=7) == [row + 2 for row in rows]


def test_coverage_agrees_with_scikit_activeml():
    peers = pytest.importorskip("skactiveml.pool")
    herding = peers.MaxHerding(metric_dict={"gamma": 1})
    assert chosen(Herding(), 8) == herding.query(POINTS, peer_labels([]), batch_size=8).tolist()
    radius = np.sqrt(2 - 2 * ProbCover().edge(directions(FEATURES), 4, 0))
    rows = chosen(ProbCover(), 8)
    for n, row in enumerate(rows):
        with pytest.warns(match="purity"):  # with one radius, it does not measure that
            found = peers.ProbCover(deltas=[radius]).query(
                POINTS, peer_labels(rows[:n]), return_utilities=True
            )
        assert found[1][0, row] == np.nanmax(found[1])


@pytest.mark.parametrize("selector", [Herding(), ProbCover(), UnsureHerding()])
def test_a_pool_beyond_the_sample_is_covered_and_can_be_used_up(selector, monkeypatch):
    monkeypatch.setattr(coverage, "SAMPLE", 40)
    assert set(CLASSES[chosen(selector, 8)]) == {0, 1, 2, 3}
    assert sorted(chosen(selector, 100, range(50))) == [*range(50, 150)]


@pytest.mark.parametrize("selector", [Badge(), Herding(), UnsureHerding()])
def test_copies_are_chosen_last(selector, monkeypatch):
    monkeypatch.setitem(globals(), "PROBABILITIES", PROBABILITIES[np.arange(150) % 6])
    assert {row % 6 for row in chosen(selector, 6, features=FEATURES[np.arange(150) % 6])} == {*range(6)}
