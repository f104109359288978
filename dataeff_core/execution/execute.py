"""Runs one trial in the current process."""

import importlib.metadata
import math
import numbers
import platform
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

from dataeff_core.base.code import planned_code
from dataeff_core.base.digests import canonical
from dataeff_core.base.errors import ContractError
from dataeff_core.contract.dataset import Data
from dataeff_core.contract.traits import Traits
from dataeff_core.execution.answers import Answers
from dataeff_core.execution.bench import Bench
from dataeff_core.execution.tuning import Candidate
from dataeff_core.planning.calls import load
from dataeff_core.planning.trial import Combination, Outcome, Trial
from dataeff_core.store.record import Sampling

_loaded: dict[str, Data] = {}
_DATASETS_KEPT = 4
_VERSION = importlib.metadata.version("dataeff")


def data_for(combination: Combination) -> Data:
    """The trial's data, loaded once per process and checked against the planned fingerprint."""
    dataset = combination.dataset
    key = canonical([dataset.identity, dataset.entry.origin.digest, combination.fingerprint])
    if key not in _loaded:
        data = load(dataset)
        if (found := data.info().fingerprint) != combination.fingerprint:
            raise ContractError(
                f"The data of {dataset} has the fingerprint {found}, not the planned "
                f"{combination.fingerprint}: its files differ, or load() is not deterministic."
            )
        if len(_loaded) >= _DATASETS_KEPT:
            del _loaded[next(iter(_loaded))]
        _loaded[key] = data
    return _loaded[key]


def bench_for(trial: Trial, device: str, *, keep: bool = False) -> Bench:
    entries = trial.combination
    candidates = [
        Candidate(
            _named_apart(ours, theirs),
            learner.instance,
            regularizer.instance if entries.is_regularized else None,
        )
        for ours, learner in entries.learner.candidates()
        for theirs, regularizer in entries.regularizer.candidates()
    ]
    first = candidates[0]
    bench = Bench(first.learner, first.regularizer, trial.seed, trial.repeat, device, keep)
    bench.candidates = candidates if first.settings else ()
    if entries.selector:
        bench.selector = entries.selector.instance
    learner = entries.learner.entry
    planned_code[learner.cls] = f"{learner.name} {learner.origin.digest}"
    return bench


def _named_apart(learner: Mapping[str, Any], regularizer: Mapping[str, Any]) -> dict[str, Any]:
    return {**learner, **{f"regularizer.{k}" if k in learner else k: v for k, v in regularizer.items()}}


def measure(trial: Trial, bench: Bench, data: Data) -> dict[str, float]:
    protocol = trial.combination.protocol.instance
    metrics = checked_metrics(protocol, protocol.run(data, dict(trial.point), bench))
    return metrics | {
        name: value
        for name, value in (
            Answers.joined(bench.answers).probability_metrics() if bench.answers else {}
        ).items()
        if name not in metrics
    }


def _sampling(trial: Trial, bench: Bench, data: Data, metrics: Mapping[str, float]) -> Sampling | None:
    if not bench.answers:
        return None
    shared_test = trial.combination.protocol.traits.summary.shared_test
    return Answers.joined(bench.answers).sampling(
        metrics, data, bench.tally()["n_train"], shared_test=shared_test
    )


def _tuned(choices: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """With several fits, each parameter lists what each fit chose."""
    if len(choices) == 1:
        return dict(choices[0])
    return {name: [choice[name] for choice in choices] for name in (choices[0] if choices else ())}


def checked_metrics(protocol: object, metrics: object) -> dict[str, float]:
    headline = Traits.of(protocol, "protocol").summary.metric
    if not isinstance(metrics, Mapping) or headline not in metrics:
        raise ContractError(f"The protocol's run() must return a dict with its headline metric {headline!r}.")
    for name, value in metrics.items():
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise ContractError(f"The metric {name!r} is {value!r}. Metrics must be finite numbers.")
    return {str(name): float(value) for name, value in metrics.items()}


def execute(trial: Trial, device: str, on_error: Callable[[BaseException], None] | None = None) -> Outcome:
    """Whatever goes wrong becomes a failed outcome."""
    bench = bench_for(trial, device)
    metrics, sampling, error = {}, None, None
    try:
        with redirect_stdout(sys.stderr):  # stdout is for results
            metrics = measure(trial, bench, data := data_for(trial.combination))
        sampling = _sampling(trial, bench, data, metrics)
    except (Exception, SystemExit) as failure:
        error = {"kind": type(failure).__name__, "message": str(failure), "traceback": traceback.format_exc()}
        if on_error:
            on_error(failure)
    return Outcome(
        metrics=metrics,
        traces=bench.traces,
        seconds=bench.seconds,
        shared_seconds=round(bench.shared_seconds, 4),
        error=error,
        sampling=sampling,
        tuned=_tuned(bench.tuned),
        environment=_environment(device),
        **bench.tally(),
    )


def _environment(device: str) -> dict[str, str]:
    loaded = {name: sys.modules.get(name) for name in ("numpy", "scipy", "sklearn", "torch")}
    return {
        "dataeff": _VERSION,
        "python": platform.python_version(),
        **{name: str(module.__version__) for name, module in loaded.items() if module},
        "device": device.partition(":")[0],
    }
