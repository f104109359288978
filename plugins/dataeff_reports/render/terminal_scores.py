"""A benchmark's table as a terminal shows it: in one block, with few notes."""

from collections.abc import Container
from itertools import pairwise

import attrs

from dataeff_reports.benchmarks.contest import has_any
from dataeff_reports.benchmarks.entrants import CLEAN
from dataeff_reports.benchmarks.factors import EncoderBoard
from dataeff_reports.benchmarks.scoreboard import NO_LABELS, Scoreboard
from dataeff_reports.render import marks
from dataeff_reports.render.score_table import (
    encoder_sentences,
    lead_sentences,
    row_notes,
    score_table,
)
from dataeff_reports.render.table import ReportTable, Value

_NARROW = 100
_WIDE = 110


def terminal_table(board: Scoreboard, own: Container[str]) -> ReportTable:
    """Return the score table with a verdict on its first league, and on those with one's `own` trials."""
    table = score_table(board)
    scores = board.scores
    sections = {score.section for score in scores[:1]}
    sections |= {score.section for score in scores if has_any(score.row.records, own)}
    judged = attrs.evolve(board, standings=[score for score in scores if score.section in sections])
    said_elsewhere = [marks.LEAGUE_LEGEND, *marks.cost_legend(scores)]
    width, spare = _room(board)
    return attrs.evolve(
        table,
        rows=[list(map(_narrow_value, table.header, row)) for row in table.rows],
        notes=[*lead_sentences(judged), *encoder_sentences(board), *row_notes(board)],
        legend=[line for line in table.legend if line not in said_elsewhere],
        meanings=_meanings(board),
        whole_within=width,
        spare=spare,
        breaks=_breaks(board),
    )


def _room(board: Scoreboard) -> tuple[int, list[str]]:
    """Return the table's greatest width, and the columns that give way to those that it is read for."""
    if board.contest.conditions:
        return _WIDE, ["encoding", "time", "wins"]
    if board.ranks_selectors or isinstance(board, EncoderBoard):
        return _WIDE, ["worst task"]
    return _NARROW, ["worst task", "labels saved"]


def _breaks(board: Scoreboard) -> list[int]:
    """Return the rows at which other columns fill: those of other kinds of data, or of other heads."""
    if isinstance(board, EncoderBoard):
        groups: list[object] = [score.section for score in board.scores]
    else:
        groups = [score.kinds for score in board.scores]
    return [number for number, (old, new) in enumerate(pairwise(groups), start=1) if new != old]


def _narrow_value(heading: str, value: Value) -> Value:
    return attrs.evolve(value, text=value.text.replace(" of ", "/")) if heading == "wins" else value


def _meanings(board: Scoreboard) -> dict[str, str]:
    baseline = board.baseline
    cost_heading = "encoding" if isinstance(board, EncoderBoard) else "time"
    bounds = marks.cost_legend(board.scores)
    return {
        "gain": f"Gain: over {baseline}.",
        "wins": f"Wins: tasks ahead of {baseline}.",
        "labels saved": f"Labels saved: {baseline} needs this many times as many.",
        NO_LABELS: f"No labels: from the names alone (and what {baseline} needs to match it).",
        "worst task": f"Worst task: the least gain over {baseline}.",
        CLEAN: "In brackets: the change from clean data of the same classes.",
        cost_heading: " ".join(["Times are CPU times for one repeat.", *bounds]),
    }
