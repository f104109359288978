"""dataeff: how good is a learner when it gets few labelled examples?

A plugin imports only this module and its toolkits: `analysis`, `data`, `frozen`, `ingest` and `nn`.
"""

from dataeff_core.adapters import TorchLearner, sklearn_learner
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
from dataeff_core.applying.output_files import Rows
from dataeff_core.applying.predicting import fit, predict, review
from dataeff_core.applying.predictor import Predictor
from dataeff_core.applying.saving import load_model
from dataeff_core.applying.suggesting import suggest
from dataeff_core.applying.trust import HeldOut
from dataeff_core.authoring.checks import check
from dataeff_core.base import moved
from dataeff_core.base.errors import ContractError, InputError
from dataeff_core.catalog.suite_file import read_suite
from dataeff_core.contract.dataset import Data, DataInfo, Items
from dataeff_core.contract.hooks import hookimpl
from dataeff_core.contract.interfaces import (
    Classifier,
    Dataset,
    Encoder,
    Learner,
    Likeliest,
    Model,
    Protocol,
    Regularizer,
    Scorer,
    Selector,
)
from dataeff_core.contract.items import join_items
from dataeff_core.contract.metrics import Metric, balanced_accuracy
from dataeff_core.contract.protocol import Point, Sizes, Summary, points_field
from dataeff_core.contract.query import Query
from dataeff_core.contract.recipe import OptimizerName, Recipe, ScheduleName, UsualRate
from dataeff_core.contract.samples import Array, Samples, Task
from dataeff_core.contract.suite import Benchmark, BenchmarkTask, Block, Published, Suite
from dataeff_core.contract.traits import Traits
from dataeff_core.execution.bench import Bench, Fitted
from dataeff_core.frozen import FrozenLearner
from dataeff_core.ingest.in_memory import as_data
from dataeff_core.store.record import Record

__all__ = [
    "Array",
    "Bench",
    "Benchmark",
    "BenchmarkTask",
    "Block",
    "Classifier",
    "ContractError",
    "Data",
    "DataInfo",
    "Dataset",
    "Encoder",
    "Fitted",
    "FrozenLearner",
    "HeldOut",
    "InputError",
    "Items",
    "Learner",
    "Likeliest",
    "Metric",
    "Model",
    "OptimizerName",
    "Point",
    "Predictor",
    "Protocol",
    "Published",
    "Query",
    "Recipe",
    "Record",
    "Regularizer",
    "Rows",
    "RunResult",
    "Samples",
    "ScheduleName",
    "Scorer",
    "Selector",
    "Sizes",
    "Suite",
    "Summary",
    "Task",
    "TorchLearner",
    "Traits",
    "UsualRate",
    "as_data",
    "balanced_accuracy",
    "check",
    "compare",
    "fit",
    "forecast",
    "hookimpl",
    "join_items",
    "leaderboard",
    "load_frame",
    "load_model",
    "load_records",
    "plan",
    "plot",
    "points_field",
    "predict",
    "read_suite",
    "replay",
    "reproduce",
    "review",
    "run",
    "sklearn_learner",
    "suggest",
]


moved.keep_old_paths()
