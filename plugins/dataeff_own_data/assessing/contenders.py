"""The learners of a run of `assess`, ranked at their largest number of labels."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

import attrs
import numpy as np

from dataeff_core import Array, Record
from dataeff_core.analysis import Row, Term, Track, level_among, measure, tracks_of
from dataeff_core.contract import TARGETS

_HEADLINES = tuple(target.headline for target in TARGETS.values())


@attrs.frozen(eq=False)
class Contender:
    """A learner's row, seen at the largest size of its track."""

    track: Track
    row: Row

    @property
    def point(self) -> bytes:
        return self._points[0]

    @property
    def _points(self) -> list[bytes]:
        sizes = self.track.sizes
        return sorted(sizes, key=sizes.__getitem__, reverse=True)

    @property
    def metric(self) -> str:
        is_balanced = "balanced_accuracy" in self.row.records[0]["metrics"]
        return "balanced_accuracy" if is_balanced else self.track.summary["metric"]

    @property
    def means(self) -> list[float]:
        """Its mean scores from the largest size down, with 0 where it has none."""
        return [fmean(self.row.column(point, self.metric).values() or [0]) for point in self._points]

    @property
    def mean(self) -> float:
        return self.means[0]

    def by_block(self) -> Array:
        """Return its score on each block of test items, or nothing if the records lack blocks."""
        blocks = list(self.row.blocks(self.point, self.metric).values())
        if len({len(of_repeat) for of_repeat in blocks}) != 1:
            return np.empty(0)
        return np.asarray(self.mean + np.mean(blocks, 0))

    def is_behind(self, best: "Contender", n_contenders: int) -> bool:
        """Return whether the paired test on new data puts it behind the best of so many."""
        lead = measure([Term(best.row, best.point, 1), Term(self.row, self.point, -1)], best.metric)
        return bool(lead and lead.p_value is not None and lead.p_value < level_among(n_contenders))

    def trails(self, best: "Contender", gap: float, standard_errors: float) -> bool:
        """Return whether it is behind by more than this gap, and than so many errors of the paired items."""
        ours, theirs = self.by_block(), best.by_block()
        if len(ours) < 2 or len(ours) != len(theirs):
            return False
        standard_error = np.std(theirs - ours, ddof=1) / np.sqrt(len(ours))
        return bool(best.mean - self.mean > max(gap, standard_errors * standard_error))


def rankings(records: Iterable[Record]) -> list[list[Contender]]:
    """Return the contenders on each dataset, best first. A tie goes to the one that needs fewer labels."""
    by_data: dict[str, list[Contender]] = defaultdict(list)
    for track in tracks_of(records, split_pretraining=False):
        metric = track.summary["metric"]
        if track.sizes and metric.endswith(_HEADLINES):
            contenders = [Contender(track, row) for row in track.rows if not row.failed.total()]
            by_data[track.sample["identity"]["fingerprint"]] += contenders
    return [
        sorted(contenders, key=lambda contender: contender.means, reverse=True)
        for contenders in by_data.values()
        if contenders
    ]
