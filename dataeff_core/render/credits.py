"""Who contributed a row, and what came of rerunning it."""

from collections.abc import Sequence

from dataeff_core.analysis.tracks import Row
from dataeff_core.render.table import Value

RERUN_LEGEND = (
    "Rerun: how many of a row's trials the registry's keeper trained again and confirmed, or found to differ."
)


def contributors_of(row: Row) -> list[str]:
    return sorted({record["contributor"] for record in row.records if "contributor" in record})


def reruns_of(row: Row) -> dict[str, int]:
    """How many of its trials `verify --rerun` found the same, how many different, and how many it has."""
    found = [record["rerun"]["status"] for record in row.records if "rerun" in record]
    return {"same": found.count("same"), "differs": found.count("differs"), "trials": len(row.records)}


def credit_columns(rows: Sequence[Row]) -> dict[str, list[Value]]:
    """Each column only where some row has something to say in it."""
    columns = {
        "by": [", ".join(contributors_of(row)) for row in rows],
        "rerun": [_rerun_text(**reruns_of(row)) for row in rows],
    }
    return {name: [Value(text or "–") for text in texts] for name, texts in columns.items() if any(texts)}


def _rerun_text(same: int, differs: int, trials: int) -> str:
    if differs:
        return f"{differs} of {trials} DIFFER"
    return f"{same} of {trials} confirmed" if same else ""
