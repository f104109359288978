import sys

import numpy as np
import pytest
import scipy.linalg
from conftest import shell, stored
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from dataeff_higsfa.network import fit_network
from dataeff_higsfa.transformer import HiGSFA
from dataeff_mnist import Digits, Mnist


def brute_force_layer(maps, labels, side, width, threshold, shrinkage):
    """The textbook problem, with the graph written out edge by edge."""
    windows = sliding_window_view(maps, (side, side), (2, 3))[:, :, ::2, ::2].transpose(0, 2, 3, 1, 4, 5)
    count, rows, columns = windows.shape[:3]
    x = windows.reshape(count * rows * columns, -1)
    x = x - x.mean(0)
    group = (labels[:, None] * rows * columns + np.arange(rows * columns)).ravel()
    graph = (group[:, None] == group) / np.bincount(group)[group]
    differences = 2 * x.T @ (np.diag(graph.sum(1)) - graph) @ x / graph.sum()
    covariance = x.T @ x / len(x)
    ridge = shrinkage * np.trace(covariance) / len(covariance) * np.eye(len(covariance))
    span = scipy.linalg.orth(covariance, rcond=1e-11)
    deltas, vectors = scipy.linalg.eigh(
        span.T @ (differences + 2 * ridge) @ span, span.T @ (covariance + ridge) @ span
    )
    n_slow = min(width, int((deltas <= threshold).sum()))
    variances, axes = (part[..., ::-1][..., : width - n_slow] for part in np.linalg.eigh(covariance))
    scale = np.sqrt(np.median(variances)) if len(variances) else 1
    output = x @ np.hstack([span @ vectors[:, :n_slow] * scale, axes])
    return output.reshape(count, rows, columns, width).transpose(0, 3, 1, 2), deltas[:n_slow]


@pytest.mark.slow
@pytest.mark.parametrize(("channels", "threshold", "shrinkage"), [(1, 1.99, 0), (3, 1.8, 0), (1, 1.9, 0.3)])
def test_both_layers_match_an_explicit_graph(channels, threshold, shrinkage):
    random = np.random.RandomState(0)
    labels = np.repeat([0, 1, 2], [50, 70, 90])
    images = (
        0.7 * random.rand(210, channels, 15, 19) + 0.3 * random.rand(3, channels, 15, 19)[labels]
    ).astype("f4")
    first, first_deltas = brute_force_layer(images.astype(float), labels, 5, 25, threshold, shrinkage)
    expanded = np.concatenate([first, abs(first) ** 0.8], 1)
    second, second_deltas = brute_force_layer(expanded, labels, 4, 16, threshold, shrinkage)
    network = fit_network(images, labels, threshold, shrinkage=shrinkage)
    assert network.deltas[0] == pytest.approx(first_deltas, abs=1e-7)
    assert network.deltas[1] == pytest.approx(second_deltas, abs=1e-4)
    assert np.abs(network.features(images)) == pytest.approx(np.abs(second).reshape(210, -1), abs=5e-3)


def test_it_matches_the_figures_of_mdp(real_data):
    pool = Mnist().load().train
    train = pool.select(
        np.concatenate([np.flatnonzero(pool.labels == c)[:200] for c in range(10)])
    ).for_learner()
    first, second = fit_network(train.images, train.labels).deltas
    assert (len(first), len(second)) == (23, 16)
    assert first[:4] == pytest.approx([0.6860, 1.1557, 1.2096, 1.5847], abs=0.0005)
    assert second[:4] == pytest.approx([0.289, 0.413, 0.497, 0.724], abs=0.01)


@pytest.mark.slow
def test_it_has_the_papers_accuracy_and_shrinking_cures_the_collapse(cli, real_data):
    cli(
        "run",
        "-d",
        "mnist",
        "-l",
        "higsfa",
        "-l",
        "higsfa-shrunk",
        "-p",
        "learning-curve(per_class=[5,50], validation=200)",
    )
    accuracy = {(r["learner"]["name"], r["point"]["per_class"]): r["metrics"]["accuracy"] for r in stored()}
    assert accuracy["higsfa", 50] == pytest.approx(0.9297, abs=0.02)
    assert accuracy["higsfa", 5] < 0.5 and accuracy["higsfa-shrunk", 5] > 0.7


def test_ties_at_one_image_per_class_go_to_the_largest_variance():
    images = np.random.RandomState(0).rand(4, 1, 28, 28).astype("f4")
    filters = fit_network(images, np.arange(4)).first.weight.flatten(1).numpy()
    patches = sliding_window_view(images[:, 0], (5, 5), (1, 2))[:, ::2, ::2].reshape(-1, 25)
    leading = np.linalg.eigh(np.cov(patches.T))[1][:, -1]
    assert abs(filters[0] @ leading) / np.linalg.norm(filters[0]) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("side", "count"), [(28, 400), (35, 784)])
def test_feature_counts_even_on_blank_images(side, count):
    images = np.zeros((2, 1, side, side), "f4")
    assert np.array_equal(fit_network(images, np.arange(2)).features(images), np.zeros((2, count)))


@pytest.mark.slow
def test_it_is_a_scikit_learn_transformer():
    train = Digits().load().train.select(slice(300))
    pipeline = make_pipeline(HiGSFA(shrinkage=0.3, slow_features=(10, 8)), RidgeClassifier())
    flat, names = train.images.reshape(300, -1) / 255, np.array(list("abcdefghij"))[train.labels]
    assert cross_val_score(pipeline, flat, names, cv=2).mean() > 0.85
    assert [len(deltas) for deltas in pipeline.fit(train.images[:, 0], names)[0].deltas_] == [10, 8]


@pytest.mark.slow
def test_it_passes_scikit_learns_own_checks():
    results = check_estimator(HiGSFA(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_small_images_are_padded_and_rows_of_no_known_shape_are_refused():
    flat, labels = load_digits(return_X_y=True)
    flat, labels = flat[:300] / 16, labels[:300]
    padded = np.pad(flat.reshape(-1, 8, 8), [(0, 0), (1, 2), (1, 2)])
    fitted = HiGSFA().fit(flat, labels)
    assert np.array_equal(fitted.transform(flat.reshape(-1, 8, 8)), HiGSFA().fit_transform(padded, labels))
    with pytest.raises(ValueError, match="Set image_shape"):
        HiGSFA().fit(flat[:, :60], labels)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_under_2_gb_at_50000_images():
    script = """
import re, numpy as np
from dataeff_higsfa.network import fit_network
images = np.random.default_rng(0).random((50_000, 1, 28, 28), np.float32)
fit_network(images, np.arange(50_000) % 2).features(images)
print(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])
"""
    assert int(shell(sys.executable, "-c", script).stdout) * 1024 < 2e9
