"""The graph head, which adds each item's coordinates in the smoothest eigenvectors of the pool's graph."""

import math
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_core.frozen import once_per_pool
from dataeff_heads.kernel import Kernel, fit_kernel_ridge, products_of
from dataeff_heads.models import KernelModel, Sphere, row_batches, seen_class_biases
from dataeff_heads.pool_graph import PoolGraph, normalized, sparse_rows
from dataeff_heads.vectors import Scoring, lift_for, softmax, unit

_MOST_EIGENVECTORS = 500


@attrs.frozen
class GraphHead:
    """The kernel head, which also counts items as similar if unlabelled neighbours link them.

    Its kernel is mixed with one on the smoothest eigenvectors of the pool's graph.
    """

    paper: ClassVar[str] = "dataeff's own"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    uses_unlabelled: ClassVar[bool] = True
    revision: ClassVar[int] = 2

    def fit(self, task: Task) -> Scoring | KernelModel:
        graph = PoolGraph.of(task.unlabelled)
        if graph is None:
            return Kernel().fit(task)
        nodes, train = _coordinates(graph, task.n_classes), task.train
        sphere = Sphere(centre=train.items.mean(0), lift=lift_for(train.items))
        labelled = [sphere.points(train.items), unit(graph.place(train.items) @ nodes)]
        setting, dual_weights = fit_kernel_ridge(labelled, train.labels, task.n_classes)

        def probabilities(new: Array) -> Array:
            places = unit(graph.place(new, recurring=True) @ nodes)
            logits = np.empty((len(new), task.n_classes))
            for rows in row_batches(len(new), max(labelled[0].shape)):
                views = [sphere.points(new[rows]), places[rows]]
                logits[rows] = setting.kernel(products_of(views, labelled)) @ dual_weights
            return softmax(logits + seen_class_biases(train.labels, task.n_classes))

        return Scoring(probabilities)

    def pool_features(self, pool: Array, n_classes: int, device: str) -> Array | None:
        graph = PoolGraph.of(pool)
        if graph is None:
            return None
        nodes, others = _coordinates(graph, n_classes), np.delete(np.arange(len(pool)), graph.kept)
        features = np.empty((len(pool), nodes.shape[1]), np.float32)
        features[graph.kept], features[others] = nodes, unit(graph.place(pool[others]) @ nodes)
        return features


def _coordinates(graph: PoolGraph, n_classes: int) -> Array:
    """Return the nodes' coordinates, of unit length."""
    # A budget of labels may miss some classes, which should not make another spectrum.
    count = min(_MOST_EIGENVECTORS, len(graph.kept) // 2, 50 * math.ceil(n_classes / 10) + 10)
    spectrum = once_per_pool(_spectrum, graph.arrays["weights"], graph.arrays["neighbours"], count)
    values = spectrum["values"][: 5 * n_classes + 10]
    weights = 1 / (values + values[min(n_classes, len(values) - 1)] + 1e-6)
    return unit(spectrum["vectors"][:, : len(values)] * weights.astype(np.float32))


def _spectrum(weights: Array, neighbours: Array, count: int) -> dict[str, Array]:
    """Return the smallest eigenvalues of the normalized Laplacian, and their eigenvectors.

    Each connected component has one of eigenvalue 0. Those are written down, since Lanczos' method can miss
    the repeats of an eigenvalue.
    """
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import LinearOperator, eigsh

    edges = sparse_rows(weights.astype(float), neighbours, len(weights))
    edges = edges + edges.T
    matrix, degrees, (islands, island) = normalized(edges), edges.sum(1), connected_components(edges)
    volumes = np.bincount(island, degrees)
    flat = sparse_rows(np.sqrt(degrees / volumes[island])[:, None], island[:, None], islands)
    across = flat.T.tocsr()
    rest = LinearOperator(matrix.shape, lambda v: matrix @ v - 2 * (flat @ (across @ v)), dtype=float)
    largest, start = np.argsort(-volumes)[: count - 1], np.random.RandomState(0).rand(len(weights))
    values, vectors = eigsh(rest, count - len(largest), which="LA", v0=start, tol=1e-5)
    return {
        "values": np.concatenate([np.zeros(len(largest)), np.maximum(1 - values[::-1], 0)]),
        "vectors": np.hstack([flat[:, largest].toarray(), vectors[:, ::-1]], dtype=np.float32),
    }
