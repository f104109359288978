"""A leaderboard's tables as a terminal shows them: whole, with a short caption and one sentence.

What they leave out is in `compare`, and in every other format.
"""

from collections.abc import Container, Sequence
from typing import Any

import attrs

from dataeff_core.store import is_dev
from dataeff_reports.benchmarks.factors import EncoderBoard
from dataeff_reports.benchmarks.scoreboard import NO_LABELS, Scoreboard
from dataeff_reports.boards.notes import Note
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.board_table import board_table, point_heading, target_heading
from dataeff_reports.render.score_table import metric_text, score_table, unit_of
from dataeff_reports.render.table import ReportTable


def _briefly(table: ReportTable, caption: Sequence[str], **fields: Any) -> ReportTable:
    """Return the table with short cells, no legend, and only the notes that say what is amiss."""
    warnings = [note for note in table.notes if isinstance(note, Note) and note.is_warning]
    rows = [[attrs.evolve(value, text=value.short or value.text) for value in row] for row in table.rows]
    return attrs.evolve(
        table, caption=" ".join(caption), rows=rows, notes=warnings, legend=(), is_whole=True, **fields
    )


def brief_board_table(board: Board, further: Sequence[Board]) -> ReportTable:
    """Return a board's table, with its protocol's own further metrics and the first standard one."""
    standard = [other for other in further if other.metric in board.track.target.metrics]
    further = [other for other in further if other not in standard[1:]]
    table = _without(board_table(board, further), _confusing_costs(board))
    return _briefly(
        table,
        caption=[table.caption, *_cautions(board)],
        spare=["time", "by", target_heading(board)],
        series=[point_heading(board, point) for point in board.track.points],
    )


def brief_score_table(board: Scoreboard, own: Container[str]) -> ReportTable:
    table = _without(score_table(board, own), ["worst task", *_confusing_costs(board)])
    if board.contest.conditions:  # these columns set the score, and need the room
        table = _without(table, ["wins"])
        series = []
    else:
        series = [board.headings.get(part, part) for part in board.columns]
    return _briefly(
        table,
        caption=[*_score_caption(board, table.header), *_cautions(board)],
        spare=["time", "encoding", "by", NO_LABELS, "labels saved"],
        series=series,
    )


def _confusing_costs(board: Board) -> list[str]:
    """Return the columns of cost that would need a legend. Encoders are told apart by their encoding."""
    if any(standing.cost.is_unsplit for standing in board.standings):
        return ["time", "encoding"]
    return [] if isinstance(board, EncoderBoard) else ["encoding"]


def _without(table: ReportTable, headings: Container[str]) -> ReportTable:
    kept = [number for number, heading in enumerate(table.header) if heading not in headings]
    return attrs.evolve(
        table,
        header=[table.header[number] for number in kept],
        rows=[[row[number] for number in kept] for row in table.rows],
    )


def _score_caption(board: Scoreboard, headings: Container[str]) -> list[str]:
    contest, sizes = board.contest, board.benchmark.sizes
    tasks = contest.tasks_of(board.kind) if isinstance(board, EncoderBoard) else contest.tasks
    over = "1 task" if len(tasks) == 1 else f"{len(tasks)} tasks"
    if contest.conditions:
        over += f" and {len(contest.conditions)} conditions"
    span = f"{min(sizes)} to {max(sizes)}" if len(sizes) > 1 else str(min(sizes))
    direction = "" if board.higher_is_better else "; lower is better"
    sentences = [
        f"Mean {metric_text(board)} over {over} at {span} {unit_of(board)}, ± 95% interval{direction}."
    ]
    if contest.conditions:
        sentences.append("In brackets is the change from clean data of the same classes.")
    if "gain" in headings:
        sentences.append(f"Gain and wins are against {board.baseline}.")
    elif "wins" in headings:
        sentences.append(f"Wins and labels saved are against {board.baseline}.")
    return [*sentences, contest.remark] if contest.remark else sentences


def _cautions(board: Board) -> list[str]:
    """Return what a reader must know before trusting the scores."""
    cautions = ["These scores are only for tuning."] if is_dev(board.track.sample) else []
    disclosed = dict.fromkeys(name for standing in board.standings for name in standing.disclosures)
    if disclosed:
        cautions.append(f"`dataeff compare` has a caveat on {', '.join(disclosed)}.")
    return cautions
