"""dataeff: how good is a learner when it gets few labelled examples?

A plugin imports from this module and from its folders, such as `dataeff_core.data`. Each name is imported on
first use. A few are those of bundled plugins, and are offered here so that one import serves a user.
"""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_authoring.checks import check as check
    from dataeff_core.adapters.estimators import sklearn_learner as sklearn_learner
    from dataeff_core.adapters.torch_learner import TorchLearner as TorchLearner
    from dataeff_core.api import RunResult as RunResult, SuiteName as SuiteName, plan as plan, run as run
    from dataeff_core.base.errors import ContractError as ContractError, InputError as InputError
    from dataeff_core.catalog.suite_file import read_suite as read_suite
    from dataeff_core.contract.dataset import Data as Data, DataInfo as DataInfo
    from dataeff_core.contract.hooks import hookimpl as hookimpl
    from dataeff_core.contract.interfaces import (
        Classifier as Classifier,
        Dataset as Dataset,
        Encoder as Encoder,
        Learner as Learner,
        Likeliest as Likeliest,
        Model as Model,
        Protocol as Protocol,
        Regularizer as Regularizer,
        Scorer as Scorer,
        Selector as Selector,
    )
    from dataeff_core.contract.items import join_items as join_items
    from dataeff_core.contract.metrics import Metric as Metric, balanced_accuracy as balanced_accuracy
    from dataeff_core.contract.protocol import (
        Point as Point,
        Sizes as Sizes,
        Summary as Summary,
        points_field as points_field,
    )
    from dataeff_core.contract.query import Query as Query
    from dataeff_core.contract.recipe import (
        OptimizerName as OptimizerName,
        Recipe as Recipe,
        ScheduleName as ScheduleName,
        UsualRate as UsualRate,
    )
    from dataeff_core.contract.samples import Array as Array, Samples as Samples, Task as Task
    from dataeff_core.contract.suite import (
        Benchmark as Benchmark,
        BenchmarkTask as BenchmarkTask,
        Block as Block,
        Published as Published,
        Suite as Suite,
    )
    from dataeff_core.contract.targets import Target as Target
    from dataeff_core.contract.traits import Traits as Traits
    from dataeff_core.execution.bench import Bench as Bench, Fitted as Fitted
    from dataeff_core.frozen import FrozenLearner as FrozenLearner
    from dataeff_core.store.record import Record as Record
    from dataeff_own_data.applying.held_out import HeldOut as HeldOut
    from dataeff_own_data.applying.output_files import Rows as Rows
    from dataeff_own_data.applying.predicting import fit as fit, load_model as load_model, predict as predict
    from dataeff_own_data.applying.predictor import Predictor as Predictor
    from dataeff_own_data.applying.reviewing import review as review
    from dataeff_own_data.applying.suggesting import suggest as suggest
    from dataeff_own_data.in_memory import as_data as as_data
    from dataeff_own_data.reading.new_items import Items as Items
    from dataeff_registries.replay import replay as replay
    from dataeff_reports.api import (
        compare as compare,
        forecast as forecast,
        leaderboard as leaderboard,
        load_frame as load_frame,
        plot as plot,
        reproduce as reproduce,
    )
    from dataeff_reports.records.scope import Scope as Scope
    from dataeff_reports.records.selection import load_records as load_records
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
