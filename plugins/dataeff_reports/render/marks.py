"""What every ranked table says alike: the marks with their legend, a lead, the cost and the credits."""

from collections.abc import Iterable, Sequence

from dataeff_core.analysis import Measured, Row
from dataeff_core.base import duration
from dataeff_reports.benchmarks.averages import GapOverTasks
from dataeff_reports.boards.cost import Cost
from dataeff_reports.boards.curves import Needed
from dataeff_reports.boards.notes import Note, as_sentences
from dataeff_reports.boards.pools import uses_pool
from dataeff_reports.boards.ranking import Standing
from dataeff_reports.boards.significance import Cell
from dataeff_reports.render.scale import Scale
from dataeff_reports.render.table import EMPTY, Value

POOL_MARK = " (pool)"
RERUN_LEGEND = (
    "Rerun: how many of a row's trials the registry's keeper trained again and confirmed, or found to differ."
)
LEAGUE_LEGEND = "A row is ranked only against those with the same advantages, such as pre-training."


def marked_name(name: str, standing: Standing, *, shows_pool: bool = True, remark: str = "") -> Value:
    """Return a row's name, with marks for the pool and for flaws."""
    if shows_pool and uses_pool(standing.row):
        name += POOL_MARK
    if remark:
        name += f" ({remark})"
    if standing.flags:
        name += " (!)"
    return Value(name)


def pool_legend(names: Iterable[Value]) -> list[str]:
    if any(POOL_MARK in name.text for name in names):
        return ["(pool): it also sees the unlabelled items."]
    return []


def verdict_sign(cell: Cell) -> str:
    """Return what follows a score whose verdict is in doubt."""
    if cell.behind_alone:
        return " †"
    return {"noisy": " ~", "untested": " ?"}.get(cell.verdict or "", "")


def verdict_legend(cells: Iterable[Cell | None], *, on: str = "new data") -> list[str]:
    """Return a line for each mark and sign that the cells have."""
    judged = [cell for cell in cells if cell and cell.verdict]
    signs = {verdict_sign(cell).strip() for cell in judged}
    lines = []
    if any(cell.best for cell in judged):
        lines.append(f"Marked: the best, and those that cannot be told from it on {on}.")
    if "†" in signs:
        lines.append("†: behind the best when the two are tested alone, but not among this many rows.")
    if "~" in signs:
        lines.append("~: its results scatter too widely to judge it.")
    if "?" in signs:
        lines.append("?: not tested against the best, for lack of repeats or of draws in common.")
    return lines


def lead_sentence(
    first: str, second: str, lead: Measured, scale: Scale, where: str = "", *, behind_alone: bool = False
) -> str:
    """Say how far the first is from the second, with the interval and whether the gap is real."""
    sentence = f"{first} against {second}{where}: {scale.number(lead.on_this_test_set.mean, '+')}"
    if scale.is_percent:
        sentence += " points"
    on = "new data"
    if isinstance(lead, GapOverTasks):
        on = "new tasks"
    if lead.p_value is not None:
        sentence += f" ({scale.span(lead.tested, '+')} on {on})"
    if isinstance(lead, GapOverTasks):
        sentence += f", ahead on {lead.wins} of {lead.n_tasks} tasks"
    if lead.p_value is None:
        return f"{sentence}, which these trials cannot test."
    if not lead.is_real:
        return f"{sentence}, which chance could explain."
    if behind_alone:
        return f"{sentence}, a real gap for these two alone, though among this many rows it may be chance."
    return f"{sentence}, a real gap."


def grid_note(label: str, settings: int, advice: str, *, is_best: bool = True) -> Note:
    which = "the best" if is_best else "one"
    text = (
        f"{label} is {which} of a grid of {settings} settings that were run on test items, so it reads high."
    )
    return Note(text, advice)


def disclosures_of(standings: Iterable[Standing]) -> list[str]:
    return as_sentences({name: text for each in standings for name, text in each.disclosures.items()})


def place_value(place: int | None) -> Value:
    return Value(str(place), order=place) if place else EMPTY


def ratio_value(ratio: Needed | None, unit: str = "") -> Value:
    return Value(f"{ratio}×{unit}", order=ratio.size) if ratio else EMPTY


def cost_columns(standings: Sequence[Standing]) -> dict[str, list[Value]]:
    """Return the columns of the methods' own time, and of their encoding."""

    def value(seconds: float, cost: Cost) -> Value:
        if not seconds:
            return EMPTY
        text = duration(seconds)
        if cost.is_upper_bound:
            text = f"≤ {text}"
        if cost.on_gpu:
            text += " (GPU)"
        return Value(text, order=seconds)

    costs = [standing.cost for standing in standings]
    return {
        "time": [value(cost.own, cost) for cost in costs],
        "encoding": [value(cost.encoding, cost) for cost in costs],
    }


def cost_legend(standings: Iterable[Standing]) -> list[str]:
    if any(standing.cost.is_upper_bound for standing in standings):
        return ["≤ before a time: an upper bound, taken on the clock."]
    return []


def contributors_of(row: Row) -> list[str]:
    return sorted({record["contributor"] for record in row.records if "contributor" in record})


def reruns_of(row: Row) -> dict[str, int]:
    """Count the row's trials, and those that `verify --rerun` found the same and different."""
    found = [record["rerun"]["status"] for record in row.records if "rerun" in record]
    return {"same": found.count("same"), "differs": found.count("differs"), "trials": len(row.records)}


def credit_columns(standings: Sequence[Standing]) -> dict[str, list[Value]]:
    """Return the columns on contributors and reruns."""
    return {
        "by": [Value(", ".join(contributors_of(standing.row)) or EMPTY.text) for standing in standings],
        "rerun": [_rerun_value(**reruns_of(standing.row)) for standing in standings],
    }


def _rerun_value(same: int, differs: int, trials: int) -> Value:
    if differs:
        return Value(f"{differs} of {trials} DIFFER")
    return Value(f"{same} of {trials} confirmed") if same else EMPTY
