"""dataeff: how good is a learner when it gets few labelled examples?

This module is all that a plugin imports, besides the toolkits `dataeff_core.nn` and `dataeff_core.data`.
"""

from dataeff_core.adapters import TorchLearner, sklearn_learner
from dataeff_core.api import (
    RunResult,
    compare,
    forecast,
    leaderboard,
    load_records,
    plan,
    plot,
    replay,
    reproduce,
    run,
)
from dataeff_core.bench import Bench, Fitted, balanced_accuracy
from dataeff_core.checks import check
from dataeff_core.dataset import Data, DataInfo
from dataeff_core.errors import ContractError, InputError
from dataeff_core.hooks import hookimpl
from dataeff_core.protocol import Point, Summary, points_field
from dataeff_core.recipe import Recipe
from dataeff_core.samples import Array, Samples, Task
from dataeff_core.suite import Block, Published, Suite, read_suite

__all__ = [
    "Array",
    "Bench",
    "Block",
    "ContractError",
    "Data",
    "DataInfo",
    "Fitted",
    "InputError",
    "Point",
    "Published",
    "Recipe",
    "RunResult",
    "Samples",
    "Suite",
    "Summary",
    "Task",
    "TorchLearner",
    "balanced_accuracy",
    "check",
    "compare",
    "forecast",
    "hookimpl",
    "leaderboard",
    "load_records",
    "plan",
    "plot",
    "points_field",
    "read_suite",
    "replay",
    "reproduce",
    "run",
    "sklearn_learner",
]
