"""A fitted forest as plain arrays, whose size does not depend on the number of classes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Likeliest
from dataeff_tables.states import PlainData

_PATHS_PER_BATCH = 2**16


@attrs.frozen(eq=False, kw_only=True)
class Trees(Likeliest, PlainData):
    """The nodes of all trees, numbered together. Saved models rely on what this class computes."""

    n_classes: int
    """The number of outputs: classes, tags, or 1 for numbers."""
    roots: Array
    columns: Array
    """The column that each node tests. It is negative for a leaf."""
    thresholds: Array
    children: Array
    """(nodes, 2). An item goes to the second child if its value is above the threshold."""
    vote_leaves: Array
    """With `vote_classes` and `vote_shares`, the value of each output in each leaf where it is not 0."""
    vote_classes: Array
    vote_shares: Array

    def __attrs_post_init__(self) -> None:
        splits = np.flatnonzero(self.columns >= 0)
        if np.any(self.children[splits] <= splits[:, None]):  # a path could then run in a circle
            raise ValueError("a node of the forest comes after its child")

    @classmethod
    def of(cls, trees: Iterable[Any], seen: Array, n_classes: int) -> "Trees":
        """Take over scikit-learn's trees, whose outputs are those `seen`."""
        parts: dict[str, list[Array]] = defaultdict(list)
        root = 0
        for tree in trees:
            leaves = np.flatnonzero(tree.feature < 0)
            shares = tree.value[leaves].reshape(len(leaves), -1)
            rows, classes = shares.nonzero()
            children = np.column_stack([tree.children_left, tree.children_right])
            parts["roots"].append(np.array([root]))
            # Copies, since a view would keep the whole tree in memory.
            parts["columns"].append(tree.feature.astype(np.int32))
            parts["thresholds"].append(tree.threshold.copy())
            parts["children"].append((root + children).astype(np.int32))
            parts["vote_leaves"].append((root + leaves[rows]).astype(np.int32))
            parts["vote_classes"].append(seen[classes].astype(np.int32))
            parts["vote_shares"].append(shares[rows, classes])
            root += tree.node_count
        return cls(n_classes=n_classes, **{name: np.concatenate(arrays) for name, arrays in parts.items()})

    def probabilities(self, vectors: Array) -> Array:
        """Return the shares of the trees' votes. One more vote is split evenly, so that none is 0."""
        return np.asarray((self.sums(vectors) + 1 / self.n_classes) / (len(self.roots) + 1))

    def means(self, vectors: Array) -> Array:
        """Return the mean of the trees' answers, (N, outputs)."""
        return self.sums(vectors) / len(self.roots)

    def sums(self, vectors: Array) -> Array:
        """Return the sum of the trees' answers, (N, outputs)."""
        from scipy.sparse import csr_array

        n_trees, n_nodes = len(self.roots), len(self.columns)
        places = self.vote_leaves, self.vote_classes
        leaf_votes = csr_array((self.vote_shares, places), (n_nodes, self.n_classes))
        votes = np.empty((len(vectors), self.n_classes))
        batch_size = max(1, _PATHS_PER_BATCH // n_trees)
        for start in range(0, len(vectors), batch_size):
            batch = vectors[start : start + batch_size]
            leaves = self._leaves(batch)
            starts = n_trees * np.arange(len(batch) + 1)
            reached = csr_array((np.ones(len(leaves)), leaves, starts), (len(batch), n_nodes))
            votes[start : start + batch_size] = (reached @ leaf_votes).toarray()
        return votes

    def _leaves(self, vectors: Array) -> Array:
        """Return the leaf that each item reaches in each tree, item by item."""
        nodes = np.tile(self.roots, len(vectors))
        items = np.repeat(np.arange(len(vectors)), len(self.roots))
        moving = np.flatnonzero(self.columns[nodes] >= 0)
        while len(moving):
            here = nodes[moving]
            is_above = vectors[items[moving], self.columns[here]] > self.thresholds[here]
            following = self.children[here, is_above.astype(np.intp)]
            nodes[moving] = following
            moving = moving[self.columns[following] >= 0]
        return nodes
