"""One answer across datasets: each learner's area on each, and its mean rank."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from statistics import fmean

import attrs

from dataeff_core.analysis import Row, Track, accuracy_metric, gap, key_of
from dataeff_core.store import spec_of
from dataeff_reports.boards.ranking import Board, Standing, rank


@attrs.frozen(eq=False)
class Entrant:
    """A method with its standing on each dataset. The counts are of datasets, against the next row."""

    row: Row
    """Its row on one of the datasets."""
    standings: list[Standing | None]
    mean_rank: float | None
    better_on: int | None = None
    worse_on: int | None = None

    @property
    def title(self) -> str:
        return self.row.title

    @property
    def league(self) -> str:
        return self.row.league


@attrs.frozen(eq=False)
class Overview:
    protocol: str
    boards: list[Board]
    entrants: list[Entrant]


def overviews_of(tracks: Iterable[Track]) -> list[Overview]:
    """Return an overview for each protocol with curves on several datasets. The tracks must join leagues."""
    by_protocol = defaultdict(list)
    for track in tracks:
        if track.sizes:
            by_protocol[key_of([track.sample["identity"]["protocol"], track.unit])].append(track)
    found = (_overview(alike) for alike in by_protocol.values() if len(alike) > 1)
    return sorted(filter(None, found), key=lambda overview: (-len(overview.boards), overview.protocol))


def _overview(tracks: Sequence[Track]) -> Overview | None:
    counts = Counter(point for track in tracks for point in track.points)
    points = {point for point, count in counts.items() if 2 * count > len(tracks)}
    tracks = [track for track in tracks if points and points <= track.points.keys()]
    seen = Counter(row.title for track in tracks for row in track.rows if row.finished.keys() >= points)
    titles = [title for title, count in seen.items() if count > max(1, len(tracks) / 2)]
    # Where only borrowed rows remain, the column would mark a best with the pool that never had one.
    boards = [
        _board(track, points, titles)
        for track in tracks
        if any(row.title in titles and not row.is_borrowed for row in track.rows)
    ]
    boards = [board for board in boards if any(s.place for s in board.standings)] or boards
    if len(boards) < 2:
        return None
    by_title = [{s.row.title: s for s in board.standings if s.rank} for board in boards]
    rows = {s.row.title: s.row for board in boards for s in board.standings}
    table = {title: [found.get(title) for found in by_title] for title in rows}
    entrants = [Entrant(rows[title], each, _mean_rank(boards, each)) for title, each in table.items()]
    entrants.sort(key=lambda entrant: (entrant.league, entrant.mean_rank or math.inf, entrant.title))
    tested = [_against(boards, *pair) for pair in itertools.pairwise(entrants)]
    return Overview(str(spec_of(tracks[0].sample, "protocol")), boards, [*tested, entrants[-1]])


def _mean_rank(boards: Sequence[Board], standings: Sequence[Standing | None]) -> float | None:
    """Return the mean place over the datasets where the row has a rival. Equals share their places."""
    places = [
        ours.place
        + (sum((s.place, s.row.league) == (ours.place, ours.row.league) for s in board.standings) - 1) / 2
        for board, ours in zip(boards, standings, strict=True)
        if ours and ours.place
    ]
    return fmean(places) if places else None


def _board(track: Track, points: Container[bytes], titles: Container[str]) -> Board:
    rows = [row for row in track.rows if row.title in titles]
    part = Track(track.title, rows, {key: point for key, point in track.points.items() if key in points})
    metric = track.summary["metric"]
    is_unequal = accuracy_metric(track, metric) == "accuracy" and "balanced_accuracy" in track.metrics()
    return rank(
        part, "balanced_accuracy" if is_unequal else accuracy_metric(track, metric) or metric, all_points=True
    )


def _against(boards: Sequence[Board], entrant: Entrant, after: Entrant) -> Entrant:
    if entrant.league != after.league:
        return entrant
    leads = []
    for board, ours, theirs in zip(boards, entrant.standings, after.standings, strict=True):
        found = ours and theirs and gap(board.track, ours.row, theirs.row, board.ranked_points, board.metric)
        if found and found.p_value is not None:
            is_ahead = (found.on_this_test_set.mean > 0) == board.higher_is_better
            leads.append(is_ahead if found.is_real else None)
    return (
        attrs.evolve(entrant, better_on=leads.count(True), worse_on=leads.count(False)) if leads else entrant
    )
