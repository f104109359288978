"""Lays a ranked board out as a table."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from dataeff_core.analysis import Cell, DescriptionLength, Measured, Row, trimmed_count
from dataeff_core.base import duration
from dataeff_reports.boards.ranking import Board, Standing
from dataeff_reports.render.scale import Scale
from dataeff_reports.render.table import EMPTY, Table, Value, board_anchor

RERUN_LEGEND = (
    "Rerun: how many of a row's trials the registry's keeper trained again and confirmed, or found to differ."
)


def scale_of(board: Board) -> Scale:
    means = (cell.estimate.mean for standing in board.standings for cell in standing.cells.values())
    return Scale.fitting(means, board.track.metric(board.metric))


def board_table(board: Board) -> Table:
    track, scale = board.track, scale_of(board)
    columns: dict[str, list[Value]] = {"n": [_repeats(standing) for standing in board.standings]}
    if len(board.ranked_points) > 1:  # else that point's column sets the rank
        columns["area" if track.sizes else "mean"] = [
            Value(scale.interval(s.score) + _doubt(board, s.area), s.best, s.score.mean)
            if s.score and s.area
            else EMPTY
            for s in board.standings
        ]
    at_points = [
        [_cell(board, standing, point, scale) for point in track.points] for standing in board.standings
    ]
    after: dict[str, list[Value]] = {}
    if len(track.points) > 1 and any(standing.needed for standing in board.standings):
        after[f"to {100 * board.target:g}%"] = [
            Value(str(s.needed), order=s.needed.size + (s.needed.relation == ">")) if s.needed else EMPTY
            for s in board.standings
        ]
    if any(standing.against_random for standing in board.standings):
        after["random needs"] = [
            Value(f"{ratio}× labels", order=ratio.size) if (ratio := s.against_random) else EMPTY
            for s in board.standings
        ]
    if lengths := _description_lengths(board):
        after["MDL"] = [Value(f"{d.minimum:,.1f}", order=d.minimum) if d else EMPTY for d in lengths]
        after["SDL"] = [
            Value(f"{'' if d.is_reached else '> '}{d.surplus:,.1f}", order=d.surplus) if d else EMPTY
            for d in lengths
        ]
    after["time"] = [
        Value(duration(s.seconds) + " (GPU)" * s.timed_on_gpu, order=s.seconds) if s.cells else EMPTY
        for s in board.standings
    ]
    after |= credit_columns([standing.row for standing in board.standings])
    rows = [
        [
            Value(str(standing.place), order=standing.place) if standing.place else EMPTY,
            Value(standing.row.title + (" (!)" if standing.flags else "")),
            *(column[index] for column in columns.values()),
            *at_points[index],
            *(column[index] for column in after.values()),
        ]
        for index, standing in enumerate(board.standings)
    ]
    labels = [point_heading(board, point) for point in track.points]
    header = ["#", "learner", *columns, *labels, *after]
    found = [cell for s in board.standings for cell in (s.area, *s.cells.values())]
    legend = legend_of(
        found if board.is_testable else [], [standing.row.league for standing in board.standings]
    )
    legend += [RERUN_LEGEND] if "rerun" in after else []
    caption, notes = _caption(board, scale), _notes(board, scale)
    scores = ["area", "mean", *labels] if board.higher_is_better else []
    return Table(
        *(track.title, caption, header, rows, notes, 2, legend, board_anchor(board)),
        methods=[standing.row for standing in board.standings],
        highest_first=["n", "random needs", *scores],
    )


def point_heading(board: Board, point: bytes) -> str:
    return board.track.point_label(point) or board.metric


def doubt_sign(cell: Cell) -> str:
    return " †" if cell.behind_alone else {"noisy": " ~", "untested": " ?"}.get(cell.verdict or "", "")


def legend_of(cells: Iterable[Cell | None], leagues: Sequence[str]) -> list[str]:
    """Return a line for each mark and sign that the cells have."""
    judged = [cell for cell in cells if cell and cell.verdict]
    signs = {doubt_sign(cell).strip() for cell in judged}
    lines = {
        "Marked: the best, and those that cannot be told from it on new data.": any(c.best for c in judged),
        "†: it is behind the best when the two are tested alone, as by compare. Among this many close "
        "rows, chance could explain such a gap.": "†" in signs,
        "~: its repeats scatter too widely to judge it.": "~" in signs,
        "?: not tested against the best, for lack of repeats or of draws in common.": "?" in signs,
        "Rows with an advantage, such as pre-training, are ranked and marked apart.": any(leagues),
    }
    return [line for line, is_needed in lines.items() if is_needed]


def lead_sentence(
    first: str, second: str, lead: Measured, scale: Scale, where: str, *, behind_alone: bool = False
) -> str:
    """Say how far the first is from the second, with the interval and whether the gap is real."""
    unit = " points" * (scale.factor == 100)
    gap = f"{first} against {second}{where}: {scale.number(lead.on_this_test_set.mean, '+')}{unit}"
    if lead.p_value is None:
        return f"{gap}, which these trials cannot test."
    verdict = "a real gap" if lead.is_real else "which chance could explain"
    doubt = " for these two alone, though chance could explain it among this many close rows" * behind_alone
    return f"{gap} ({scale.span(lead.on_new_data, '+')} on new data), {verdict}{doubt}."


def leads_of(board: Board) -> list[str]:
    """Return a sentence on the first two rows of each league."""
    where = ""
    if len(board.track.points) > 1:
        where = " in area" if board.track.sizes else " on average"
        where = (
            where if len(board.ranked_points) > 1 else f" at {board.track.point_name(board.ranked_points[0])}"
        )
    return [
        lead_sentence(
            a.row.title, b.row.title, a.lead, scale_of(board), where, behind_alone=b.area.behind_alone
        )
        for a, b in pairwise(board.standings)
        if a.lead and b.area
    ]


def _doubt(board: Board, cell: Cell) -> str:
    return doubt_sign(cell) if board.is_testable else ""


def _description_lengths(board: Board) -> list[DescriptionLength | None]:
    lengths = [standing.description_length for standing in board.standings]
    return lengths if board.metric == "log_loss" and any(lengths) else []


def _counts(standing: Standing) -> set[int]:
    return {cell.estimate.n for cell in standing.cells.values()} or {0}


def _repeats(standing: Standing) -> Value:
    counts = _counts(standing)
    return Value(f"{min(counts)}–{max(counts)}" if len(counts) > 1 else str(min(counts)), order=min(counts))


def _cell(board: Board, standing: Standing, point: bytes, scale: Scale) -> Value:
    cell = standing.cells.get(point)
    if cell is None:
        return Value("failed") if standing.row.failed[point] else EMPTY
    count = f" ({cell.estimate.n})" if len(_counts(standing)) > 1 else ""
    return Value(scale.interval(cell.estimate) + count + _doubt(board, cell), cell.best, cell.estimate.mean)


def _caption(board: Board, scale: Scale) -> str:
    track = board.track
    keys = track.point_keys
    by = f" by {track.unit}" if track.sizes and len(keys) == 1 else f" by {'/'.join(keys)}" if keys else ""
    largest_pool = max(record.get("n_unlabelled", 0) for row in track.rows for record in row.records)
    pool = f"{largest_pool:,} unlabelled and " if largest_pool else ""
    direction = "" if board.higher_is_better else ", lower is better"
    what = f"{board.metric}{scale.unit}{by}{direction}: mean ± 95% interval"
    if any(row.has_episodes(board.metric) for row in track.rows):
        return (
            f"{what} over n episodes, whose queries are {track.count('n_test')} distinct items. "
            "New data here means new episodes of those items."
        )
    return (
        f"{what} on this test set, over n repeats. "
        f"{track.count('n_validation')} validation labels, {pool}{track.count('n_test')} test items."
    )


def trimming_notes(repeats_and_trims: Iterable[tuple[int, int]]) -> list[str]:
    cuts = {trimmed_count(repeats, trim) for repeats, trim in repeats_and_trims} - {0}
    return [
        f"With {2 * cut + 3} or more repeats, the {cut} best and {cut} worst are dropped."
        for cut in sorted(cuts)
    ]


def _notes(board: Board, scale: Scale) -> list[str]:
    notes = leads_of(board) + [
        f"(!) {s.row.label}: {'; '.join(s.flags)}{'' if s.rank else '; not ranked'}."
        for s in board.standings
        if s.flags
    ]
    cells = [cell for standing in board.standings for cell in standing.cells.values()]
    notes += trimming_notes((cell.estimate.n, board.track.summary["trim"]) for cell in cells)
    top = board.standings[0]
    if top.rank and any(cell.on_new_data not in (None, cell.estimate) for cell in top.cells.values()):
        places = {p: f" at {board.track.point_label(p)}" * (len(board.track.points) > 1) for p in top.cells}
        spans = "; ".join(scale.span(cell.on_new_data) + places[point] for point, cell in top.cells.items())
        notes.append(f"On new data, the 95% intervals of {top.row.label} are {spans}.")
    if length := next(filter(None, _description_lengths(board)), None):
        notes.append(
            "MDL and SDL: the minimum and the surplus description length in nats, with ε = "
            f"{length.epsilon:g}."
        )
    return notes + board.notes


def contributors_of(row: Row) -> list[str]:
    return sorted({record["contributor"] for record in row.records if "contributor" in record})


def reruns_of(row: Row) -> dict[str, int]:
    """Count the row's trials, and those that `verify --rerun` found the same and different."""
    found = [record["rerun"]["status"] for record in row.records if "rerun" in record]
    return {"same": found.count("same"), "differs": found.count("differs"), "trials": len(row.records)}


def credit_columns(rows: Sequence[Row]) -> dict[str, list[Value]]:
    """Return the columns on contributors and reruns, each only if some row has a value for it."""
    columns = {
        "by": [", ".join(contributors_of(row)) for row in rows],
        "rerun": [_rerun_text(**reruns_of(row)) for row in rows],
    }
    return {name: [Value(text or "–") for text in texts] for name, texts in columns.items() if any(texts)}


def _rerun_text(same: int, differs: int, trials: int) -> str:
    if differs:
        return f"{differs} of {trials} DIFFER"
    return f"{same} of {trials} confirmed" if same else ""
