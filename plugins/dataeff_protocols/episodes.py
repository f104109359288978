"""N-way K-shot episodes (Vinyals et al., 2016), with balanced queries or those of Veilleux et al. (2021)."""

from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, gt, le, optional

from dataeff_core import Array, Bench, Data, DataInfo, InputError, Point, Samples, Summary, points_field


@attrs.frozen
class Episodes:
    """Many small tasks: `ways` classes with `shots` labels each, and `queries` test items for each class.

    With `imbalance`, the classes' shares of an episode's queries follow a Dirichlet distribution with that
    alpha. Labels come from the training set and queries from the test set. Where the dataset has none, both
    come from its evaluation classes, or else from its training set.
    """

    summary: ClassVar[Summary] = Summary(
        axis="shots", axis_unit="labels per class", shared_test=False, episodic=True
    )

    ways: int = attrs.field(default=5, validator=ge(2))
    shots: tuple[int, ...] = points_field((1, 5))
    queries: int = attrs.field(default=15, validator=[ge(1), le(1000)])
    episodes: int = attrs.field(default=600, validator=[ge(2), le(100_000)])
    imbalance: float | None = attrs.field(default=None, validator=optional(gt(0)))

    def cannot_take(self, info: DataInfo) -> str | None:
        return (
            None if len(info.classes) >= self.ways else f"it has {len(info.classes)} classes, not {self.ways}"
        )

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        if (
            count := sum(n >= point["shots"] + self.queries * (not info.n_test) for n in info.train_counts)
        ) < self.ways:
            return f"{count} classes have items for {point['shots']} shots and the queries, not {self.ways}"
        return None

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        known = data.train if data.test else data.extras.get("evaluation", data.train)
        asked, shots = data.test or known, point["shots"]
        of_known, of_asked = _rows_by_class(known), _rows_by_class(asked)
        spare = self.queries * (asked is known)
        eligible = [
            c
            for c, rows in of_known.items()
            if len(rows) >= shots + spare and len(of_asked.get(c, ())) >= self.queries
        ]
        if len(eligible) < self.ways:
            raise InputError(
                f"{len(eligible)} classes have {shots} shots and {self.queries} queries, not {self.ways}."
            )
        hits = []
        for episode in range(self.episodes):
            random = bench.random("episode", episode)
            classes = random.permutation(eligible)[: self.ways]
            # Orders are drawn whole, so that fewer shots lie within more, and the queries stay.
            orders = [random.permutation(of_known[c]) for c in classes]
            support = known.select(np.concatenate([order[:shots] for order in orders]))
            if asked is known:
                left = [_apart(known, order[shots:][::-1], support) for order in orders]
            else:
                left = [random.permutation(of_asked[c]) for c in classes]
            counts = self._counts(np.array(list(map(len, left))), random)
            queries = asked.select(
                random.permutation(np.concatenate([rows[:n] for rows, n in zip(left, counts, strict=True)]))
            )
            names = [data.classes[c] if known is data.train else str(c) for c in classes]
            support, queries = _renumbered(support, classes), _renumbered(queries, classes)
            hits.append(bench.fit(support, classes=names).predict(queries) == queries.labels)
        return {"accuracy": float(np.mean(np.concatenate(hits)))}

    def _counts(self, available: Array, random: np.random.RandomState) -> Array:
        """Deal the queries to the classes, by their shares, as far as each has items."""
        if self.imbalance is None:
            return np.minimum(available, self.queries)
        total = self.ways * self.queries
        wanted, counts = total * random.dirichlet([self.imbalance] * self.ways), np.zeros(self.ways, int)
        counts += np.minimum(wanted.astype(int), available)
        while counts.sum() < min(total, available.sum()):
            counts[np.where(counts < available, wanted - counts, -np.inf).argmax()] += 1
        return counts


def _rows_by_class(samples: Samples) -> dict[int, Array]:
    return {int(label): np.flatnonzero(samples.labels == label) for label in np.unique(samples.labels)}


def _apart(samples: Samples, rows: Array, support: Samples) -> Array:
    """Return those of the rows that share no group with the support."""
    if samples.groups is None or support.groups is None:
        return rows
    return np.asarray(rows[~np.isin(samples.groups[rows], support.groups)])


def _renumbered(samples: Samples, classes: Array) -> Samples:
    return attrs.evolve(samples, labels=(samples.labels[:, None] == classes).argmax(1))
