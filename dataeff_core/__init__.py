"""dataeff: how good is a learner when it gets few labelled examples?

This module is all that a plugin imports, besides the toolkits `dataeff_core.nn` and `dataeff_core.data`.
"""

from dataeff_core.api import (
    RunResult,
    compare,
    forecast,
    leaderboard,
    load_frame,
    load_records,
    plan,
    plot,
    replay,
    reproduce,
    run,
)
from dataeff_core.applying.predicting import Predictor, fit, predict
from dataeff_core.applying.suggesting import suggest
from dataeff_core.authoring.checks import check
from dataeff_core.base import moved
from dataeff_core.base.errors import ContractError, InputError
from dataeff_core.catalog.suite_file import read_suite
from dataeff_core.contract.adapters import TorchLearner
from dataeff_core.contract.dataset import Data, DataInfo
from dataeff_core.contract.estimators import sklearn_learner
from dataeff_core.contract.hooks import hookimpl
from dataeff_core.contract.interfaces import (
    Classifier,
    Dataset,
    Encoder,
    Learner,
    Model,
    Protocol,
    Regularizer,
    Scorer,
    Selector,
)
from dataeff_core.contract.items import Items
from dataeff_core.contract.likeliest import Likeliest
from dataeff_core.contract.metrics import Metric, balanced_accuracy
from dataeff_core.contract.protocol import Point, Sizes, Summary, points_field
from dataeff_core.contract.query import Query
from dataeff_core.contract.recipe import Recipe
from dataeff_core.contract.samples import Array, Samples, Task
from dataeff_core.contract.suite import Block, Published, Suite
from dataeff_core.contract.traits import Traits
from dataeff_core.execution.bench import Bench
from dataeff_core.execution.fitted import Fitted
from dataeff_core.frozen import FrozenLearner
from dataeff_core.own.in_memory import as_data

__all__ = [
    "Array",
    "Bench",
    "Block",
    "Classifier",
    "ContractError",
    "Data",
    "DataInfo",
    "Dataset",
    "Encoder",
    "Fitted",
    "FrozenLearner",
    "InputError",
    "Items",
    "Learner",
    "Likeliest",
    "Metric",
    "Model",
    "Point",
    "Predictor",
    "Protocol",
    "Published",
    "Query",
    "Recipe",
    "Regularizer",
    "RunResult",
    "Samples",
    "Scorer",
    "Selector",
    "Sizes",
    "Suite",
    "Summary",
    "Task",
    "TorchLearner",
    "Traits",
    "as_data",
    "balanced_accuracy",
    "check",
    "compare",
    "fit",
    "forecast",
    "hookimpl",
    "leaderboard",
    "load_frame",
    "load_records",
    "plan",
    "plot",
    "points_field",
    "predict",
    "read_suite",
    "replay",
    "reproduce",
    "run",
    "sklearn_learner",
    "suggest",
]


moved.keep_old_paths()
