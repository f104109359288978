"""What every ranked table says alike of a row: its name, its flaws, its cost and its credits."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from dataeff_core.analysis import Row
from dataeff_core.base import duration
from dataeff_reports.boards.cost import Cost
from dataeff_reports.boards.curves import Needed
from dataeff_reports.boards.notes import Note, as_sentences
from dataeff_reports.boards.pools import uses_pool
from dataeff_reports.boards.ranking import Standing
from dataeff_reports.render.table import EMPTY, Value

POOL_MARK = " (pool)"
RERUN_LEGEND = (
    "Rerun: how many of a row's trials the registry's keeper trained again and confirmed, or found to differ."
)
LEAGUE_LEGEND = "A row is ranked only against those with the same advantages, such as pre-training."


def marked_name(name: str, standing: Standing, *, shows_pool: bool = True, remark: str = "") -> Value:
    """Return a row's name, and whether it uses the pool."""
    if shows_pool and uses_pool(standing.row):
        name += POOL_MARK
    if remark:
        name += f" ({remark})"
    return Value(name)


def pool_legend(names: Iterable[Value]) -> list[str]:
    if any(POOL_MARK in name.text for name in names):
        return ["(pool): it also sees the unlabelled items."]
    return []


def grid_note(label: str, settings: int, advice: str, *, is_best: bool = True) -> Note:
    which = "the best" if is_best else "one"
    text = (
        f"{label} is {which} of a grid of {settings} settings that were run on test items, so it reads high."
    )
    return Note(text, advice, is_warning=True)


def disclosures_of(standings: Iterable[Standing]) -> list[str]:
    return as_sentences({name: text for each in standings for name, text in each.disclosures.items()})


def section_starts(headings: Iterable[str]) -> dict[int, str]:
    """Return each heading by the first of the rows that it stands over, given that of every row."""
    return {number: new for number, (old, new) in enumerate(pairwise(["", *headings])) if new != old}


def place_value(place: int | None) -> Value:
    return Value(str(place), order=place) if place else EMPTY


def ratio_value(ratio: Needed | None, unit: str = "") -> Value:
    return Value(f"{ratio}×{unit}", order=ratio.size) if ratio else EMPTY


def time_text(seconds: float, cost: Cost) -> str:
    """Write a part of a cost, and say if it is only a bound or was taken on a GPU."""
    text = duration(seconds)
    if cost.is_upper_bound:
        text = f"≤ {text}"
    return f"{text} (GPU)" if cost.on_gpu else text


def cost_columns(standings: Sequence[Standing]) -> dict[str, list[Value]]:
    """Return the columns of the methods' own time, and of their encoding."""

    def value(seconds: float, cost: Cost) -> Value:
        if not seconds:
            return EMPTY
        return Value(time_text(seconds, cost), order=seconds)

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
