"""The pool's nearest-neighbour graph, and each image's coordinates in its smoothest eigenvectors."""

import math
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_core.data import Arrays
from dataeff_core.frozen import FeatureCache, item_keys, once_per_pool
from dataeff_heads.kernel import Kernel, fit_kernel_head
from dataeff_heads.vectors import Scoring, directions, lift_for, unit

LARGEST_POOL = 100_000
"""Of a larger pool, which comes shuffled, the graph takes this many."""
_COMPONENTS, _JOINED, _AVERAGED = 96, 10, 5
_MOST_EIGENVECTORS = 500


@attrs.frozen
class GraphHead:
    """The kernel head, mixed with a kernel on the smoothest eigenvectors of the pool's graph."""

    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    uses_unlabelled: ClassVar[bool] = True

    def fit(self, task: Task) -> Scoring:
        graph = None if task.unlabelled is None else graph_of(task.unlabelled, task.n_classes, task.device)
        if graph is None:
            return Kernel().fit(task)
        classify = fit_kernel_head(
            [task.train.items, graph.place(task.train.items)], task.train.labels, task.n_classes
        )
        return Scoring(lambda features: classify(features, graph.place(features)))

    def pool_features(self, pool: Array, n_classes: int, device: str) -> Array | None:
        if (graph := graph_of(pool, n_classes, device)) is None:
            return None
        return graph.rows if len(pool) <= LARGEST_POOL else graph.place(pool)


@attrs.frozen(eq=False)
class Graph:
    arrays: Arrays
    key: str
    rows: Array
    """The pool's coordinates, of unit length."""
    device: str

    def place(self, features: Array) -> Array:
        """An image of the pool has its own coordinates, and any other the mean of its nearest."""

        def neighbours(places: Array) -> Array:
            points = _points(
                features[places],
                self.arrays["centre"],
                self.arrays["components"],
                float(self.arrays["lift"][0]),
            )
            similarity, nearest = _nearest(points, self.arrays["points"], _AVERAGED, self.device)
            return np.where(similarity[:, :1] > 1 - 1e-5, nearest[:, :1], nearest)

        return unit(self.rows[FeatureCache.of(self.key).get(item_keys(features), neighbours)].mean(1))


def graph_of(pool: Array, n_classes: int, device: str) -> Graph | None:
    """It sees no label, so one serves all sizes and repeats. None for a pool too small to have a shape."""
    pool = pool[:LARGEST_POOL]
    if len(pool) <= 2 * _JOINED:
        return None
    # A budget of labels may miss some classes, which should not make another graph.
    count = min(_MOST_EIGENVECTORS, len(pool) // 2, 50 * math.ceil(n_classes / 10) + 10)
    arrays = once_per_pool(_build, pool, count, device)
    values = arrays["values"][: 5 * n_classes + 10]
    weights = 1 / (values + values[min(n_classes, len(values) - 1)] + 1e-6)
    rows = unit(arrays["vectors"][:, : len(values)] * weights.astype(np.float32))
    return Graph(arrays, f"graph-{arrays.fingerprint}", rows, device)


def _build(features: Array, count: int, device: str) -> dict[str, Array]:
    from scipy import sparse
    from scipy.sparse.linalg import eigsh
    from sklearn.utils.extmath import randomized_svd

    lift = lift_for(features)
    centred = features.copy() if lift else unit(features)
    centred -= (centre := centred.mean(0))
    components = randomized_svd(centred, min(_COMPONENTS, *features.shape), n_iter=4, random_state=0)[2].T
    points = directions(centred @ components, lift)
    similarity, nearest = _nearest(points, points, _JOINED + 1, device)
    squares = np.maximum(2 - 2 * similarity[:, 1:].astype(float), 0)
    weights = np.exp(-4 * squares / (squares[:, -1:] + 1e-9))
    starts = np.arange(len(points) + 1) * _JOINED
    edges = sparse.csr_array((weights.ravel(), nearest[:, 1:].ravel(), starts), (len(points),) * 2)
    edges = edges + edges.T
    scale = sparse.diags_array(edges.sum(1) ** -0.5)
    start = np.random.RandomState(0).rand(len(points))
    values, vectors = eigsh(scale @ edges @ scale, count, which="LA", v0=start, tol=1e-5)
    return {
        "centre": centre,
        "lift": np.array([lift]),
        "components": components,
        "points": points,
        "values": np.maximum(1 - values[::-1], 0),
        "vectors": vectors[:, ::-1].astype(np.float32),
    }


def _points(features: Array, centre: Array, components: Array, lift: float) -> Array:
    return directions(((features if lift else unit(features)) - centre) @ components, lift)


def _nearest(queries: Array, points: Array, count: int, device: str) -> tuple[Array, Array]:
    """The largest products with unit vectors, and whose they are."""
    import torch

    known = torch.tensor(points, device=device)
    similarity, nearest = (
        np.empty((len(queries), count), np.float32),
        np.empty((len(queries), count), np.int32),
    )
    for start in range(0, len(queries), 128):
        part = slice(start, start + 128)
        found = (torch.tensor(queries[part], device=device) @ known.T).topk(count)
        similarity[part], nearest[part] = found.values.cpu().numpy(), found.indices.cpu().numpy()
    return similarity, nearest
