"""The table across datasets: a benchmark without a name, made of the curves that share a protocol."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence

from dataeff_core import Benchmark, BenchmarkTask
from dataeff_core.analysis import Row, Track, key_of
from dataeff_core.store import mixes_versions, spec_of
from dataeff_reports.benchmarks.contest import Contest
from dataeff_reports.benchmarks.entrants import CLEAN, Case, Curve, Entrant
from dataeff_reports.benchmarks.scoreboard import Scoreboard, scoreboard_of
from dataeff_reports.boards.curves import area_terms
from dataeff_reports.boards.notes import Disclosures
from dataeff_reports.boards.ranking import MIXED


def overviews_of(tracks: Iterable[Track], disclosures: Disclosures) -> list[Scoreboard]:
    """Return a table for each protocol and kind of label that has curves on several datasets.

    The tracks must join leagues.
    """
    by_protocol = defaultdict(list)
    for track in tracks:
        if track.sizes:
            protocol = key_of(track.sample["identity"]["protocol"])
            by_protocol[protocol, track.unit, track.target].append(track)
    found = filter(None, (_overview(its_tracks, disclosures) for its_tracks in by_protocol.values()))
    return sorted(found, key=lambda board: (-len(board.contest.tasks), board.contest.title))


def _overview(tracks: Sequence[Track], disclosures: Disclosures) -> Scoreboard | None:
    """Take the sizes that most datasets have, and the methods that have those sizes on most datasets."""
    counts = Counter(point for track in tracks for point in track.sizes)
    points = [point for point, count in counts.items() if 2 * count > len(tracks)]
    tracks = [track for track in tracks if points and track.sizes.keys() >= set(points)]
    seen = Counter(row.title for track in tracks for row in track.rows if row.finished.keys() >= set(points))
    titles = {title for title, count in seen.items() if count > max(1, len(tracks) / 2)}
    # Where only borrowed rows remain, the column would mark a best with the pool that never had one.
    tracks = [
        track for track in tracks if any(row.title in titles and not row.is_borrowed for row in track.rows)
    ]
    tracks = [track for track in tracks if _has_rivals(track, titles)] or tracks
    if len(tracks) < 2:
        return None

    protocol = str(spec_of(tracks[0].sample, "protocol"))
    tasks = {track.title.replace(f" · {protocol}", ""): track for track in tracks}
    metrics = {task: _metric(track) for task, track in tasks.items()}
    curves: dict[str, dict[Case, Curve]] = defaultdict(dict)
    for task, track in tasks.items():
        for row in (row for row in track.rows if row.title in titles):
            curves[row.title][task, CLEAN] = _curve(track, row, points, metrics[task])
    benchmark = Benchmark(
        name="",
        version=0,
        tasks=tuple(BenchmarkTask(task, "", track.dataset, encoder="") for task, track in tasks.items()),
        protocol=protocol,
        sizes=tuple(sorted(int(tracks[0].sizes[point]) for point in points)),
        baseline="",
    )
    kind = tracks[0].summary.get("target", "")  # records of classes name none
    datasets = f"datasets of {tracks[0].target.plural}" if kind else "datasets"
    metric = min(metrics.values(), key=len)
    balanced = ", ".join(task for task in tasks if metrics[task] != metric)
    contest = Contest(
        benchmark=benchmark,
        title=f"Across {datasets} · {protocol}",
        metric=metric,
        remark=f"By balanced accuracy, since their classes are unequal: {balanced}." if balanced else "",
        entrants=list(map(_entrant, curves.values())),
        tracks=list(tracks),
        disclosures=disclosures,
    )
    board = scoreboard_of(contest, contest.entrants)
    board.anchor = kind
    return board


def _has_rivals(track: Track, titles: Container[str]) -> bool:
    leagues = Counter(row.league for row in track.rows if row.title in titles)
    return max(leagues.values()) > 1


def _metric(track: Track) -> str:
    metric = track.accuracy_metric(track.summary["metric"]) or track.summary["metric"]
    return "balanced_accuracy" if metric == "accuracy" and "balanced_accuracy" in track.metrics() else metric


def _curve(track: Track, row: Row, points: Sequence[bytes], metric: str) -> Curve:
    wanted = [*points, track.zero_point] if track.zero_point else points
    whole = [point for point in wanted if row.column(point, metric) and not row.failed[point]]
    return Curve(
        row=row,
        metric=metric,
        points={track.sizes.get(point, 0): point for point in whole},
        area=area_terms(track, row, points) if set(whole) >= set(points) else [],
    )


def _entrant(curves: dict[Case, Curve]) -> Entrant:
    rows = [curve.row for curve in curves.values()]
    records = [record for row in rows for record in row.records]
    is_mixed = any(row.mixes_sources() for row in rows) or mixes_versions(records, across_tasks=True)
    return Entrant(
        row=Row(rows[0].label, records, rows[0].league, rows[0].is_borrowed),
        curves=curves,
        mixture=MIXED if is_mixed else "",
    )
