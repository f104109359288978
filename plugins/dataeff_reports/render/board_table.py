"""Lays a ranked board out as a table."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from dataeff_core.analysis import trimmed_count
from dataeff_reports.boards.curves import DescriptionLength, Needed
from dataeff_reports.boards.notes import Note
from dataeff_reports.boards.ranking import Board, Standing
from dataeff_reports.boards.significance import Cell
from dataeff_reports.render import marks
from dataeff_reports.render.anchors import board_anchor
from dataeff_reports.render.scale import Scale, metric_name
from dataeff_reports.render.table import EMPTY, ReportTable, Value, non_empty
from dataeff_reports.render.verdict import finding_on, mark_sentence


def scale_of(board: Board) -> Scale:
    means = (cell.estimate.mean for standing in board.standings for cell in standing.cells.values())
    return Scale.fitting(means, board.track.metric(board.metric))


def board_table(board: Board, further: Sequence[Board] = ()) -> ReportTable:
    """Return a board's table. Each `further` board of its track adds a column for its metric."""
    track, standings = board.track, board.standings
    scale = scale_of(board)
    names = [marks.marked_name(standing.row.label, standing) for standing in standings]
    scores = [
        (point_heading(board, p), [point_value(board, s, p, scale) for s in standings]) for p in track.points
    ]
    if len(board.ranked_points) > 1:  # else that point's column sets the rank
        areas = [_score_value(standing.area, scale) for standing in standings]
        scores.insert(0, ("area" if track.sizes else "mean", areas))
    of_metrics = {_metric_heading(other): _metric_column(board, other) for other in further}
    measures = non_empty(
        of_metrics | _measure_columns(board) | marks.cost_columns(standings) | marks.credit_columns(standings)
    )

    legend = marks.pool_legend(names) + marks.cost_legend(standings)
    if any(standing.row.league for standing in standings):
        legend.append(marks.LEAGUE_LEGEND)
    if "rerun" in dict(measures):
        legend.append(marks.RERUN_LEGEND)
    findings = _findings(board, scale)
    return ReportTable.of_columns(
        [
            ("#", [marks.place_value(standing.place) for standing in standings]),
            ("learner", names),
            ("n", list(map(_repeats_value, standings))),
            *scores,
            *measures,
        ],
        title=track.title,
        caption=_caption(board, scale),
        verdict=mark_sentence(findings[0]) if findings else "",
        notes=[*findings[1:], *_notes(board, scale)],
        keys=2,
        legend=legend,
        label=board_anchor(board),
        methods=[standing.row for standing in standings],
        highest_first=["n", "random needs", *(dict(scores) if board.higher_is_better else ())],
        sections=marks.section_starts(standing.row.league for standing in standings),
    )


def _metric_heading(board: Board) -> str:
    """Return the heading of the column that a further metric has in its track's table."""
    scale = scale_of(board)
    return scale.heading(board.metric) if scale.is_percent else metric_name(board.metric)


def _metric_column(board: Board, other: Board) -> list[Value]:
    scale = scale_of(other)
    areas = {standing.row.title: standing.area for standing in other.standings}
    cells = (areas[standing.row.title] for standing in board.standings)
    return [
        Value(scale.number(cell.estimate.mean), marked=cell.best, order=cell.estimate.mean) if cell else EMPTY
        for cell in cells
    ]


def target_heading(board: Board) -> str:
    return f"to {100 * board.target:g}%"


def point_heading(board: Board, point: bytes) -> str:
    return board.track.point_label(point) or metric_name(board.metric)


def point_value(board: Board, standing: Standing, point: bytes, scale: Scale) -> Value:
    cell = standing.cells.get(point)
    if cell is None:
        return Value("failed") if standing.row.failed[point] else EMPTY
    return _score_value(cell, scale, shows_repeats=len(_repeat_counts(standing)) > 1)


def _score_value(cell: Cell | None, scale: Scale, *, shows_repeats: bool = False) -> Value:
    if cell is None:
        return EMPTY
    repeats = f" ({cell.estimate.n})" if shows_repeats else ""
    return Value(
        scale.interval(cell.estimate) + repeats,
        marked=cell.best,
        order=cell.estimate.mean,
        short=scale.with_margin(cell.estimate) + repeats,
    )


def _repeat_counts(standing: Standing) -> set[int]:
    return {cell.estimate.n for cell in standing.cells.values()} or {0}


def _repeats_value(standing: Standing) -> Value:
    counts = _repeat_counts(standing)
    return Value(_range_text(counts), order=min(counts))


def _range_text(counts: set[int]) -> str:
    return f"{min(counts):,}–{max(counts):,}" if len(counts) > 1 else f"{min(counts):,}"


def _measure_columns(board: Board) -> dict[str, list[Value]]:
    """Return the columns on the labels needed and on the description length."""
    columns = {}
    if len(board.track.points) > 1:
        columns[target_heading(board)] = [_needed_value(s.needed) for s in board.standings]
    columns["random needs"] = [marks.ratio_value(s.against_random, " labels") for s in board.standings]
    if board.metric == "log_loss":
        lengths = [standing.description_length for standing in board.standings]
        columns["MDL"] = [Value(f"{d.minimum:,.1f}", order=d.minimum) if d else EMPTY for d in lengths]
        columns["SDL"] = [_surplus_value(length) if length else EMPTY for length in lengths]
    return columns


def _needed_value(needed: Needed | None) -> Value:
    if needed is None:
        return EMPTY
    return Value(str(needed), order=needed.size + 1 if needed.relation == ">" else needed.size)


def _surplus_value(length: DescriptionLength) -> Value:
    text = f"{length.surplus:,.1f}"
    return Value(text if length.is_reached else f"> {text}", order=length.surplus)


def _caption(board: Board, scale: Scale) -> str:
    track = board.track
    caption = scale.heading(board.metric)
    if track.sizes and len(track.point_keys) == 1:
        caption += f" by {track.unit}"
    elif track.point_keys:
        caption += f" by {'/'.join(track.point_keys)}"
    if not board.higher_is_better:
        caption += ", lower is better"
    caption += ": mean ± 95% interval over n"
    trials = [record for row in track.rows for record in row.records if record["status"] == "ok"]
    n_test = _range_text({trial["n_test"] for trial in trials} or {0})
    if any(row.has_episodes(board.metric) for row in track.rows):
        return (
            f"{caption} episodes, whose queries are {n_test} distinct items. "
            "New data here means new episodes of those items."
        )
    caption += f" repeats, on {n_test} test items"
    extras = []
    if any(trial["n_validation"] for trial in trials):
        extras.append(f"{_range_text({trial['n_validation'] for trial in trials})} validation labels")
    largest_pool = max((trial.get("n_unlabelled", 0) for trial in trials), default=0)
    if largest_pool:
        extras.append(f"{largest_pool:,} unlabelled items")
    return f"{caption}, with {' and '.join(extras)}." if extras else f"{caption}."


def trimming_notes(repeats_and_trims: Iterable[tuple[int, int]]) -> list[str]:
    cuts = {trimmed_count(repeats, trim) for repeats, trim in repeats_and_trims} - {0}
    return [
        f"With {2 * cut + 3} or more repeats, the {cut} best and {cut} worst are dropped."
        for cut in sorted(cuts)
    ]


def grid_notes(board: Board) -> list[Note]:
    advice = "--dev, tune(...) and --select validation choose without them."
    return [marks.grid_note(s.row.label, s.best_of, advice) for s in board.standings if s.best_of > 1]


def _notes(board: Board, scale: Scale) -> list[str | Note]:
    notes: list[str | Note] = [*_no_labels_sentences(board)]
    for standing in board.standings:
        if standing.flags:
            flags = standing.flags if standing.rank else [*standing.flags, "not ranked"]
            notes.append(Note(f"{standing.row.label}: {'; '.join(flags)}.", is_warning=True))
    repeats = (cell.estimate.n for standing in board.standings for cell in standing.cells.values())
    notes += trimming_notes((n, board.track.summary["trim"]) for n in repeats)
    notes += _intervals_on_new_data(board, scale)
    epsilons = {s.description_length.epsilon for s in board.standings if s.description_length}
    if epsilons and board.metric == "log_loss":
        notes.append(
            "MDL and SDL: the minimum and the surplus description length in nats, "
            f"with ε = {min(epsilons):g}."
        )
    return [*notes, *board.notes, *grid_notes(board), *marks.disclosures_of(board.standings)]


def _findings(board: Board, scale: Scale) -> list[str]:
    """Return a sentence on the best row of each league in which rows could be tested."""
    if len(board.track.points) == 1:
        where = ""
    elif len(board.ranked_points) == 1:
        where = f" at {board.track.point_name(board.ranked_points[0])}"
    else:
        where = " in area" if board.track.sizes else " on average"
    leagues = groupby(board.standings, lambda standing: standing.row.league)
    by_league = ({each.row.label: each.area for each in league if each.area} for _, league in leagues)
    return list(filter(None, (finding_on(cells, scale, where) for cells in by_league)))


def _no_labels_sentences(board: Board) -> list[str]:
    """Return a sentence on what the best score with no labels is worth."""
    matched = [standing for standing in board.standings if standing.baseline_needs]
    zero = board.track.zero_point
    if not matched or zero is None:
        return []
    best = max(matched, key=lambda standing: standing.cells[zero].estimate.mean)
    needs = f"{best.baseline_needs} {board.track.unit}"
    return [f"To match {best.row.label} with no labels, {board.baseline} needs {needs}."]


def _intervals_on_new_data(board: Board, scale: Scale) -> list[str]:
    top = board.standings[0]
    if not top.rank or all(cell.on_new_data in (None, cell.estimate) for cell in top.cells.values()):
        return []
    spans = [scale.span(cell.on_new_data) for cell in top.cells.values()]
    if len(board.track.points) > 1:
        spans = [f"{span} at {board.track.point_label(p)}" for span, p in zip(spans, top.cells, strict=True)]
    return [f"On new data, the 95% intervals of {top.row.label} are {'; '.join(spans)}."]
