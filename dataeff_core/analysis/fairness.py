"""Notes on what keeps a board from being a plain contest."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dataeff_core.analysis.luck import LEAST_REPEATS, paired_draws
from dataeff_core.analysis.sweeps import sweep_key
from dataeff_core.analysis.tracks import Row, common_draws

if TYPE_CHECKING:
    from dataeff_core.analysis.ranking import Board, Standing


def fairness_notes(board: "Board", complete: "Sequence[Standing]") -> list[str]:
    track, notes = board.track, []
    if len(board.ranked_points) < len(track.points):
        labels = ", ".join(map(track.point_label, board.ranked_points))
        notes.append(f"Ranked on the points that most rows share: {labels}.")
    if len(complete) < 2:
        return notes
    rows = [standing.row for standing in complete]
    columns = {point: [row.column(point, board.metric) for row in rows] for point in board.ranked_points}
    if any(column.keys() != each[0].keys() for each in columns.values() for column in each):
        notes.append(
            "Repeats are unequal: ranks allow for the luck of each row's draws, and tests pair them."
        )
    if any(len(paired_draws(rows, p, board.metric)) < len(common_draws(each)) for p, each in columns.items()):
        notes.append("Some rows drew other samples for the same seed and repeat. Such trials are not paired.")
    if not board.is_testable:
        counts = [standing.score.n for standing in complete if standing.score]
        if (second_most := sorted(counts)[-2]) < LEAST_REPEATS:
            few = "One repeat" if second_most == 1 else "Two repeats"
            notes.append(f"{few} cannot tell rows apart; add --repeats {LEAST_REPEATS} or more.")
        else:
            notes.append(
                f"No two rows can be tested: they share too few draws, or {board.metric} is not kept by item."
            )
    leaders = {sweep_key(standing.row): standing.row for standing in complete if standing.rank == 1}
    return notes + [note for leader in leaders.values() if (note := _picked_from_a_grid(leader, track.rows))]


def _picked_from_a_grid(leader: Row, rows: Sequence[Row]) -> str | None:
    count = sum(sweep_key(row) == sweep_key(leader) for row in rows)
    if count < 2:
        return None
    return (
        f"{leader.label} is the best of a grid of {count} settings, picked on test scores, so it reads high. "
        "tune(...) and --select validation choose without them."
    )
