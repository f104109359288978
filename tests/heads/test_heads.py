"""Each head against something independent, and all of them on awkward tasks."""

import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist
from scipy.special import softmax, xlogy
from sklearn.datasets import make_moons
from sklearn.metrics import average_precision_score
from sklearn.semi_supervised import LabelSpreading

import dataeff_heads
from dataeff_core import Samples, Task
from dataeff_heads import (
    Consensus,
    GraphHead,
    Kernel,
    LaplacianShot,
    Poisson,
    Probe,
    SimpleShot,
    SoftKMeans,
    Spreading,
    Tim,
    pool_space,
)
from dataeff_heads.graph import _spectrum
from dataeff_heads.neighbours import distinct_neighbours, nearest
from dataeff_heads.pool_graph import PoolGraph, normalized, sparse_rows

HEADS = {
    name: head
    for name, head in dataeff_heads.dataeff_learners().items()
    if name != "adapter" and not getattr(head, "needs_class_features", False)
}
ON_GRAPHS = ["graph", "spreading", "poisson", "consensus"]


def blobs(count, seed=0, spread=1.0, n_classes=3):
    """Overlapping classes in 40 dimensions, in turn."""
    labels, centres = np.arange(count) % n_classes, np.random.RandomState(99).randn(n_classes, 40) / 2
    return np.float32(1 + centres[labels] + spread * np.random.RandomState(seed).randn(count, 40)), labels


X, Y = blobs(300)
NEW, NEW_Y = blobs(90, seed=1)


def fit(head, rows, pool=X, n_classes=3, x=X, y=Y):
    return head.fit(Task(Samples(x[rows], y[rows]), None, n_classes, unlabelled=pool))


def sphere(vectors, around):
    centred = np.float64(vectors) - around.mean(0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def class_means(points, labels):
    return np.array([points[labels == c].mean(0) for c in np.unique(labels)])


@given(st.integers(1, 700), st.integers(1, 30), st.integers(0, 300))
def test_the_neighbours_are_exact(n_points, count, n_queries):
    random = np.random.RandomState(n_points)
    points, queries = (
        np.float32(sphere(random.randn(n, 5), np.zeros((1, 5)))) for n in (n_points, n_queries)
    )
    squares, rows = nearest(queries, points, count)
    truth = cdist(queries, points, "sqeuclidean")
    np.testing.assert_allclose(squares, np.sort(truth)[:, :count], atol=1e-5)
    np.testing.assert_allclose(squares, np.take_along_axis(truth, rows, 1), atol=1e-5)


@pytest.mark.parametrize(("most", "noise"), [(1, 0), (12, 0), (200, 0), (200, 0.05), (40, 0.1)])
def test_one_of_each_set_of_copies_is_kept(most, noise):
    random = np.random.RandomState(0)
    origins = random.permutation(np.repeat(range(60), np.geomspace(1, most, 60).astype(int)))
    points = np.float32(sphere(X[origins] + noise * random.randn(len(origins), 40), X))
    kept, squares, rows = distinct_neighbours(points, 10)
    assert sorted(origins[kept]) == [*range(60)]
    truth = cdist(points[kept], points[kept], "sqeuclidean")
    np.testing.assert_allclose(squares, np.sort(truth)[:, 1:11], atol=1e-5)
    np.testing.assert_allclose(squares, np.take_along_axis(truth, rows, 1), atol=1e-5)


def test_a_dense_curve_in_order_is_thinned_and_not_swallowed():
    angles = np.linspace(0, 3, 2000)
    kept = distinct_neighbours(np.float32(np.column_stack([np.cos(angles), np.sin(angles)])), 10)[0]
    assert len(kept) > 25 and np.diff(angles[kept]).max() < 0.15


@pytest.mark.parametrize("name", ON_GRAPHS)
def test_copies_in_the_pool_change_nothing_and_near_ones_little(name):
    repeated = np.tile(X[:100], (12, 1))
    disturbed = np.float32(repeated + 0.1 * np.random.RandomState(0).randn(*repeated.shape))
    plain, exact, near = (
        fit(HEADS[name](), slice(9), pool).probabilities(NEW) for pool in (X[:100], repeated, disturbed)
    )
    np.testing.assert_allclose(exact, plain, atol=1e-5)
    assert np.mean(near.argmax(1) == plain.argmax(1)) > 0.9


@pytest.mark.parametrize("name", HEADS)
@pytest.mark.parametrize("distinct", [20, 30])
def test_two_far_classes_of_repeated_rows_are_all_right(name, distinct):
    labels = np.arange(12 * distinct) % 2
    rows = np.float32(np.tile(np.random.RandomState(0).randn(distinct, 2), (12, 1)) + 7 * labels[:, None])
    assert np.array_equal(fit(HEADS[name](), slice(4), rows, 2, rows, labels).predict(rows), labels)


@pytest.mark.parametrize("name", HEADS)
@pytest.mark.parametrize("rows", [[0], [0, 3], [0, 2], [0, 1, 2], [0, 2, 3, 5, 6, 8, 9, 12, 15, 18]], ids=str)
def test_any_labels_and_any_pool_give_probabilities_of_the_classes_seen(name, rows):
    for pool in (None, X[:0], X[:1], X[:21], X, np.ones((50, 40), np.float32)):
        model = fit(HEADS[name](), rows, pool, n_classes=4)
        for new in (NEW, NEW[:1], np.zeros((3, 40), np.float32)):
            found = model.probabilities(new)
            np.testing.assert_allclose(found.sum(1), 1, atol=1e-5)
            assert found.min() >= 0 and np.delete(found, Y[rows], 1).max() < 1e-9


@pytest.mark.parametrize("name", ON_GRAPHS)
def test_an_island_without_labels_goes_to_the_class_that_it_resembles(name):
    places = np.float32([[0, 0], [30, 0], [45, 0]])[np.arange(240) % 3]
    pool, labels = (
        places + np.float32(np.random.RandomState(0).randn(240, 2)),
        np.minimum(np.arange(240) % 3, 1),
    )
    predictions = fit(HEADS[name](), [0, 1], pool, 2, pool, labels).predict(pool)
    assert np.array_equal(*(v[places[:, 0] < (40 if name == "graph" else 50)] for v in (predictions, labels)))


@pytest.mark.parametrize("head", [GraphHead(), Spreading(0.9999), Poisson()], ids=repr)
@pytest.mark.parametrize("seed", range(4))
def test_labels_travel_along_the_moons(head, seed):
    points, labels = make_moons(700, noise=0.05, random_state=seed)
    points, rows = np.float32(points / points.std(0)), [np.flatnonzero(labels == c)[0] for c in (0, 1)]
    assert (
        np.mean(fit(head, rows, points[:500], 2, points, labels).predict(points[500:]) == labels[500:]) > 0.95
    )


def test_the_spectrum_has_an_eigenvector_for_each_island():
    graph = PoolGraph.of(blobs(300, spread=0.3, n_classes=5)[0])
    found = _spectrum(graph.arrays["weights"], graph.arrays["neighbours"], 20)
    matrix = laplacian(graph.edges.toarray().astype(float), normed=True)
    assert np.sum(found["values"] == 0) == 5
    np.testing.assert_allclose(found["values"], np.linalg.eigvalsh(matrix)[:20], atol=1e-5)
    np.testing.assert_allclose(matrix @ found["vectors"], found["vectors"] * found["values"], atol=1e-4)


def test_simpleshot_is_the_nearest_mean_on_the_sphere():
    means = class_means(sphere(X[:14], X[:14]), Y[:14])
    assert np.array_equal(
        fit(SimpleShot(), slice(14)).predict(NEW), cdist(sphere(NEW, X[:14]), means).argmin(1)
    )


def test_soft_kmeans_follows_the_papers_formula():
    pool, support = sphere(X, X), sphere(X[:7], X)
    means = class_means(support, Y[:7])
    for _ in range(2):
        weights = np.vstack([np.eye(3)[Y[:7]], softmax(-4 * cdist(pool, means, "sqeuclidean"), 1)])
        means = [np.average(np.vstack([support, pool]), 0, weights[:, c]) for c in range(3)]
    expected = softmax(-4 * cdist(sphere(NEW, X), means, "sqeuclidean"), 1)
    np.testing.assert_allclose(fit(SoftKMeans(2, 4), slice(7)).probabilities(NEW), expected, atol=1e-5)


@pytest.mark.parametrize("alpha", [0.5, 0.99])
def test_spreading_agrees_with_scikit_learn(alpha):
    edges = PoolGraph.of(X).edges.toarray().astype(float)
    peer = LabelSpreading(lambda *_: edges, alpha=alpha, max_iter=5000, tol=1e-9)
    peer.fit(X, np.where(np.arange(300) < 7, Y, -1))
    found = fit(Spreading(alpha), slice(7)).probabilities(X)
    np.testing.assert_allclose(found, peer.label_distributions_, atol=0.01)


def test_poisson_solves_its_equation():
    edges, members = PoolGraph.of(X).edges.toarray().astype(float), np.eye(3)[Y[:7]]
    potentials = np.linalg.pinv(np.diag(edges.sum(1)) - edges)[:, :7] @ (members - members.mean(0))
    potentials -= np.average(potentials, 0, edges.sum(1))
    assert np.array_equal(fit(Poisson(), slice(7)).predict(X), (potentials / members.mean(0)).argmax(1))


@pytest.mark.slow
def test_poisson_and_its_graph_agree_with_graphlearning():
    peer, graph = pytest.importorskip("graphlearning"), PoolGraph.of(X)
    found = peer.weightmatrix.knnsearch(np.float64(graph.arrays["points"]), 11, method="kdtree")
    edges = peer.weightmatrix.knn(None, 10, knn_data=found)
    np.testing.assert_allclose(graph.edges.toarray(), edges.toarray(), atol=1e-5)
    expected = peer.ssl.poisson(edges, tol=1e-8).fit_predict(np.arange(6), Y[:6])
    assert np.array_equal(fit(Poisson(), slice(6)).predict(X), expected)


@pytest.mark.slow
def test_tim_descends_its_loss_as_autograd_does():
    import torch

    support, queries = torch.tensor(sphere(X[:7], X[:7])), torch.tensor(sphere(NEW, X[:7]))
    weights = torch.tensor(class_means(support.numpy(), Y[:7]), requires_grad=True)
    mean = square = 0
    for step in range(1, 32):
        known, guessed = (torch.softmax(-7.5 * torch.cdist(z, weights) ** 2, 1) for z in (support, queries))
        information = (
            torch.special.entr(guessed.mean(0)).sum() - 0.1 * torch.special.entr(guessed).sum(1).mean()
        )
        [slope] = torch.autograd.grad(-0.1 * known[range(7), Y[:7]].log().mean() - information, weights)
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        weights = weights - 0.003 * mean / (1 - 0.9**step) / ((square / (1 - 0.999**step)).sqrt() + 1e-8)
    found = fit(Tim(steps=30, learning_rate=0.003), slice(7)).probabilities(NEW)
    np.testing.assert_allclose(found, guessed.detach(), atol=1e-3)


@given(st.integers(0, 99), st.integers(2, 5), st.floats(0.1, 2))
def test_each_step_of_laplacianshot_lowers_its_objective(seed, n_classes, weight):
    random = np.random.RandomState(seed)
    edges = sparse_rows(np.ones((30, 2)), random.randint(30, size=(30, 2)), 30)
    affinities, unary = normalized(edges + edges.T), -random.rand(30, n_classes)
    shares = (LaplacianShot(weight, steps=steps).assign(unary, affinities) for steps in range(8))
    objectives = [(xlogy(y, y) - y * unary - weight / 2 * y * (affinities @ y)).sum() for y in shares]
    assert np.diff(objectives).max() < 1e-12 and objectives[-1] < objectives[0]


def test_laplacianshot_rectifies_its_prototypes_with_ten_times_the_cosines():
    support, queries = sphere(X[:6], X[:6]), sphere(NEW, X[:6])
    points = np.vstack([support, queries])
    cosines = 1 - cdist(points, class_means(support, Y[:6]), "cosine")
    assigned = np.r_[Y[:6], cosines[6:].argmax(1)]
    weights = softmax(10 * cosines, 1)
    prototypes = [weights[assigned == c, c] @ points[assigned == c] for c in range(3)]
    expected = softmax(-2 * cdist(queries, prototypes, "cosine"), 1)
    np.testing.assert_allclose(fit(LaplacianShot(steps=0), slice(6)).probabilities(NEW), expected, atol=1e-5)


def test_laplacianshot_gains_from_neighbours_and_ignores_copies():
    model, alone = (fit(LaplacianShot(weight), slice(3)) for weight in (2, 0))
    assert np.mean(model.predict(NEW) == NEW_Y) > np.mean(alone.predict(NEW) == NEW_Y)
    np.testing.assert_allclose(
        model.probabilities(np.tile(NEW, (5, 1))), np.tile(model.probabilities(NEW), (5, 1)), atol=1e-6
    )


@pytest.mark.parametrize("count", [30, 300])
def test_the_discriminant_is_that_of_the_shrunk_covariance_within_classes(count):
    space = pool_space.PoolSpace.of(X[:count])
    points, labels = space.sphere.points(X[:count]), Y[:count]
    means = class_means(points, labels)
    within = np.cov((points - means[labels]).T, bias=True)
    inverse = np.linalg.inv(within + 2 * np.trace(within) / 40 * np.eye(40))
    expected = softmax(-(cdist(points, means, "mahalanobis", VI=inverse) ** 2) / 2, 1)
    weights, biases = space.discriminant(means, means, np.full((3, 1), 1 / 3))
    np.testing.assert_allclose(softmax(points @ weights.T + biases.T, 1), expected, atol=1e-3)


def test_consensus_is_the_kernel_head_without_a_pool():
    found, expected = (fit(head, slice(9), None).probabilities(NEW) for head in (Consensus(), Kernel()))
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("wrong", [0, 6])
def test_consensus_gains_from_the_pool_and_knows_how_often_it_is_right(wrong):
    (x, y), (new, truth) = blobs(900, spread=1.5), blobs(900, seed=1, spread=1.5)
    y = np.where(np.arange(900) % 30 < wrong, (y + 1) % 3, y)
    draws = [slice(start, start + 30) for start in range(0, 120, 30)]
    ours, plain = (
        np.array([fit(head, rows, x, 3, x, y).probabilities(new) for rows in draws])
        for head in (Consensus(), Kernel())
    )
    accuracy = np.mean(ours.argmax(2) == truth)
    assert accuracy > np.mean(plain.argmax(2) == truth) + 0.05
    # Wrong labels make it doubt itself, as they should: it cannot tell them from its own errors.
    assert ours.max(2).mean() == pytest.approx(accuracy * (1 - wrong / 30), abs=0.1)


def test_consensus_is_not_misled_by_a_pool_that_is_a_full_grid():
    grid = np.random.RandomState(0).permutation(list(itertools.product(range(3), repeat=6)))
    x, y = np.float32(np.eye(3)[grid].reshape(-1, 18)), 1 * (grid.sum(1) > 6)
    rows = np.concatenate([np.flatnonzero(y == c)[:8] for c in (0, 1)])
    ours, plain = (np.mean(fit(head, rows, x, 2, x, y).predict(x) == y) for head in (Consensus(), Kernel()))
    assert ours > plain - 0.02


def test_consensus_takes_many_labels_and_many_items_in_parts(monkeypatch):
    whole = fit(Consensus(), slice(150)).probabilities(NEW)
    monkeypatch.setattr("dataeff_heads.consensus_model._BATCH", 7)
    np.testing.assert_allclose(fit(Consensus(), slice(150)).probabilities(NEW), whole, atol=1e-5)
    monkeypatch.setattr("dataeff_heads.committee.MOST_TO_LEARN_FROM", 100)
    assert np.mean(fit(Consensus(), slice(150)).predict(NEW) == NEW_Y) > 0.9


def test_consensus_ranks_a_rare_class_that_is_no_cluster_nearly_as_well_as_the_probe(monkeypatch):
    random = np.random.RandomState(0)
    x = np.float32(3 * random.randn(6, 40)[random.randint(6, size=3000)] + random.randn(3000, 40))
    risk = x[:, :5].sum(1) + random.randn(3000)
    y = 1 * (risk > np.quantile(risk, 0.95))

    def precision(head):
        model = fit(head, slice(300), x[:600], 2, x, y)
        return average_precision_score(y[1000:], model.probabilities(x[1000:])[:, 1])

    ours = precision(Consensus())
    assert ours > 0.9 * precision(Probe())  # the risk is linear, so the probe is hard to beat
    monkeypatch.setattr("dataeff_heads.committee._UNEVEN_RATIO", np.inf)
    assert ours > precision(Consensus())
