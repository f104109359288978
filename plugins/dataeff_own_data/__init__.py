"""All from a user's own files to a saved model: `assess`, `suggest`, `review`, `predict` and `fit`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dataeff_core import Dataset, Suite, hookimpl
from dataeff_own_data.assessing.suite import ASSESS
from dataeff_own_data.files.folder import Folder
from dataeff_own_data.files.npz import Npz
from dataeff_own_data.files.table import Table
from dataeff_own_data.reading.new_items import LabellableData as LabellableData

if TYPE_CHECKING:
    from dataeff_core import RunResult


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"folder": Folder, "npz": Npz, "table": Table}


@hookimpl
def dataeff_suites() -> dict[str, Suite]:
    return {"assess": ASSESS}


@hookimpl
def dataeff_commands() -> dict[str, Callable[..., int | None]]:
    from dataeff_own_data import commands

    return {
        "suggest": commands.suggest,
        "predict": commands.predict,
        "review": commands.review,
        "fit": commands.fit,
    }


@hookimpl
def dataeff_conclusion(result: "RunResult") -> str | None:
    if result.suite.tailor is not ASSESS.tailor:
        return None
    from dataeff_own_data.assessing.advice import advice  # it loads SciPy, which listing can do without

    return advice(result) or None
