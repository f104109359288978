"""The nearest-neighbour graph of the unlabelled pool, which sees no label and so serves all trials."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.data import Arrays
from dataeff_core.frozen import item_keys, once_per_pool
from dataeff_heads.neighbours import count_copies, distinct_neighbours, mean_square, nearest
from dataeff_heads.vectors import directions, lift_for, unit

LARGEST_POOL = 100_000
"""Of a larger pool, which comes shuffled, the graph takes this many."""
_COMPONENTS, _JOINED, _AVERAGED = 96, 10, 5
_FEWEST_NODES = 2 * _JOINED + 1
_PAIRS_WORTH_KEEPING = 10**7


@attrs.frozen(eq=False, slots=False)
class PoolGraph:
    """Each node is one item of the pool with its copies, and is joined to its nearest."""

    arrays: Arrays

    @classmethod
    def of(cls, pool: Array | None) -> "PoolGraph | None":
        """Return the pool's graph, or None if it has too few distinct items to have a shape."""
        if pool is None or len(pool) < _FEWEST_NODES:
            return None
        graph = cls(once_per_pool(_build, pool[:LARGEST_POOL]))
        return graph if len(graph.kept) >= _FEWEST_NODES else None

    @property
    def kept(self) -> Array:
        """Each node's row in the pool."""
        return self.arrays["kept"]

    @cached_property
    def edges(self) -> Any:
        """The symmetric sparse matrix of weights."""
        edges = sparse_rows(self.arrays["weights"], self.arrays["neighbours"], len(self.kept))
        return (edges + edges.T) / 2

    @cached_property
    def degrees(self) -> Array:
        return np.asarray(self.edges.sum(1))

    @cached_property
    def walk(self) -> Any:
        """The sparse matrix that gives each node the weighted mean of its neighbours."""
        return self.edges.multiply(1 / self.degrees[:, None]).tocsr()

    def place(self, features: Array, *, recurring: bool = False) -> Any:
        """Return the sparse matrix that takes values on the nodes to these items.

        An item takes the node of which it is a copy, or else the mean of its nearest. The search is cached
        for many `recurring` items, such as a test set.
        """
        space = [self.arrays[name] for name in ("centre", "lift", "components", "points")]
        is_kept = recurring and len(features) * len(self.kept) > _PAIRS_WORTH_KEEPING
        nodes = (once_per_pool(_search, features, *space) if is_kept else _search(features, *space))["nodes"]
        return sparse_rows(np.full(nodes.shape, 1 / _AVERAGED, np.float32), nodes, len(self.kept))

    def diffuse(self, sources: Array, alpha: float) -> Array:
        """Solve (D − alpha·W) u = sources, for the degrees D and the weights W, by conjugate gradients."""
        from scipy import sparse
        from scipy.sparse.linalg import LinearOperator, cg

        scale = sparse.diags_array(self.degrees**-0.5)
        matrix = sparse.eye_array(len(sources), dtype=np.float32) - alpha * normalized(self.edges)
        # All classes as one vector: they share the matrix, so that takes hardly more steps than one of them.
        joint = LinearOperator(
            (sources.size,) * 2, lambda flat: (matrix @ flat.reshape(sources.shape)).ravel(), dtype=np.float32
        )
        solution = cg(joint, (scale @ sources).astype(np.float32).ravel(), rtol=1e-4, maxiter=2000)[0]
        return np.asarray(scale @ solution.reshape(sources.shape))


def sparse_rows(values: Array, columns: Array, width: int) -> Any:
    """Return the sparse matrix that has each row of `values` in the same row's `columns`."""
    from scipy import sparse

    starts = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
    return sparse.csr_array((values.flatten(), columns.flatten(), starts), (len(values), width))


def normalized(edges: Any) -> Any:
    """Divide each weight by the geometric mean of its ends' degrees. The eigenvalues then lie in [−1, 1]."""
    from scipy import sparse

    scale = sparse.diags_array(np.maximum(edges.sum(1), 1e-12) ** -0.5)
    return (scale @ edges @ scale).tocsr()


def _build(pool: Array) -> dict[str, Array]:
    from sklearn.utils.extmath import randomized_svd

    firsts = np.sort(np.unique(np.array(item_keys(pool), object), return_index=True)[1])
    if len(firsts) < _FEWEST_NODES:
        return {"kept": firsts}
    centred = pool[firsts]
    lift = lift_for(centred)
    if not lift:
        centred = unit(centred)
    centre = centred.mean(0)
    centred -= centre
    components = randomized_svd(centred, min(_COMPONENTS, *centred.shape), n_iter=4, random_state=0)[2].T
    points = directions(centred @ components, lift)
    kept, squares, neighbours = distinct_neighbours(points, _JOINED)
    return {
        "kept": firsts[kept],
        "centre": centre,
        "lift": np.array([lift]),
        "components": components,
        "points": points[kept],
        "neighbours": neighbours.astype(np.int32),
        "weights": np.exp(-4 * squares / (squares[:, -1:] + 1e-9)),
    }


def _search(
    features: Array, centre: Array, lift: Array, components: Array, points: Array
) -> dict[str, Array]:
    queries = directions(((features if lift[0] else unit(features)) - centre) @ components, float(lift[0]))
    squares, nodes = nearest(queries, points, _AVERAGED)
    return {"nodes": np.where(count_copies(squares, mean_square(points))[:, None], nodes[:, :1], nodes)}
