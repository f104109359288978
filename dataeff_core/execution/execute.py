"""Runs one trial in the current process."""

import functools
import importlib.metadata
import math
import numbers
import platform
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

from dataeff_core.base.clock import ledger
from dataeff_core.base.digests import canonical
from dataeff_core.base.errors import ContractError
from dataeff_core.catalog.dev import dev_split
from dataeff_core.contract.dataset import Data
from dataeff_core.contract.traits import Traits
from dataeff_core.execution.bench import Bench
from dataeff_core.execution.trial_answers import TrialAnswers
from dataeff_core.fitting.prior import Prior
from dataeff_core.planning.calls import candidates_of, load
from dataeff_core.planning.trial import Combination, Outcome, Trial
from dataeff_core.store.record import Sampling

_loaded: dict[str, Data] = {}
_pretraining_seen: dict[str, list[bool | str]] = {}
_DATASETS_KEPT = 16
_VERSION = importlib.metadata.version("dataeff")


def data_for(combination: Combination) -> Data:
    """Return the trial's data, loaded once per process and checked against the planned fingerprint."""
    dataset = combination.dataset
    key = canonical([dataset.identity, dataset.entry.origin.digest, combination.fingerprint])
    if key not in _loaded:
        data = load(dataset)
        found = data.info().fingerprint
        if found != combination.fingerprint:
            raise ContractError(
                f"The data of {dataset} has the fingerprint {found}, not the planned "
                f"{combination.fingerprint}: its files differ, or load() is not deterministic."
            )
        _keep(key, data)
    data = _loaded[key].for_learner(combination.learner.traits)
    if not combination.protocol.is_dev:
        return data
    if data is not _loaded[key]:
        return dev_split(data, combination.protocol.traits)
    dev_key = canonical([key, combination.protocol.identity, combination.protocol.entry.origin.digest])
    if dev_key not in _loaded:
        _keep(dev_key, dev_split(_loaded[key], combination.protocol.traits))
    return _loaded[dev_key]


def _keep(key: str, data: Data) -> None:
    if len(_loaded) >= _DATASETS_KEPT:
        del _loaded[next(iter(_loaded))]
    _loaded[key] = data


def bench_for(trial: Trial, device: str, *, keep: bool = False) -> Bench:
    entries = trial.combination
    candidates = candidates_of(entries.learner, entries.regularizer)
    first = candidates[0]
    bench = Bench(first.learner, first.regularizer, trial.seed, trial.repeat, device, keep)
    bench.candidates = candidates if first.settings else ()
    bench.curve = canonical([entries.identity(), trial.seed, trial.repeat])
    if entries.selector:
        bench.selector = entries.selector.instance
    return bench


def measure(trial: Trial, bench: Bench, data: Data) -> dict[str, float]:
    return run_protocol(trial.combination.protocol.instance, data, trial.point, bench)


def run_protocol(protocol: Any, data: Data, point: Mapping[str, Any], bench: Bench) -> dict[str, float]:
    """Return the protocol's checked metrics, with those that the bench computes from the answers."""
    bench.classes, bench.inputs, bench.prior = data.classes, data.inputs, _prior_of(data)
    summary = data.target.summary(Traits.of(protocol, "protocol").summary)
    metrics = protocol.run(data, dict(point), bench)
    if bench.answers and isinstance(metrics, Mapping):
        metrics = TrialAnswers(bench.answers, summary, metrics).metrics()
    return _checked_metrics(metrics, summary.metric)


_prior_of = functools.lru_cache(maxsize=1)(Prior.of)


def _sampling(trial: Trial, bench: Bench, data: Data, metrics: Mapping[str, float]) -> Sampling | None:
    if not bench.answers:
        return None
    summary = data.target.summary(trial.combination.protocol.traits.summary)
    trial_answers = TrialAnswers(bench.answers, summary, metrics)
    if trial_answers.summary.episodic:  # episodes share items, and each counts once
        bench.n_test = trial_answers.n_items
    n_train = bench.tally()["n_train"]
    sampling = trial_answers.sampling(data, n_train)
    if bench.drawn_from:
        sampling["share"] = round(min(1, n_train / bench.drawn_from), 4)
    return sampling


def _tuned(choices: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return what tuning chose. With several fits, each parameter lists what each fit chose."""
    if len(choices) == 1:
        return dict(choices[0])
    return {name: [choice[name] for choice in choices] for name in (choices[0] if choices else ())}


def _checked_metrics(metrics: object, headline: str) -> dict[str, float]:
    if not isinstance(metrics, Mapping) or headline not in metrics:
        raise ContractError(f"The protocol's run() must return a dict with its headline metric {headline!r}.")
    for name, value in metrics.items():
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise ContractError(f"The metric {name!r} is {value!r}. Metrics must be finite numbers.")
    return {str(name): float(value) for name, value in metrics.items()}


def execute(trial: Trial, device: str, on_error: Callable[[BaseException], None] | None = None) -> Outcome:
    """Run a trial. Whatever goes wrong becomes a failed outcome."""
    # A learner may keep weights that it loaded in an earlier trial.
    ledger.pretraining = _pretraining_seen.setdefault(
        canonical([trial.combination.identity(), trial.combination.sources()]), []
    )
    ledger.forced_by = trial.forced_by
    ledger.provenance.clear()
    correction = ledger.correction
    ledger.encoded.clear()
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
    finally:
        seen, ledger.pretraining, ledger.forced_by = ledger.pretraining, [], ""
    return Outcome(
        metrics=metrics,
        traces=bench.traces,
        seconds=bench.seconds,
        shared_seconds=round(bench.time.shared, 4),
        encoding_seconds=round(bench.time.encoding, 4),
        cpu_seconds=round(max(bench.time.own_cpu, 0.0001), 4) if device == "cpu" else 0.0,
        pretrained=", ".join(name for name in seen if isinstance(name, str)) or bool(seen),
        waited_seconds=round(max(0, (correction - ledger.correction).own), 4),
        error=error,
        sampling=sampling,
        tuned=_tuned(bench.tuned),
        environment=ledger.provenance | _environment(device),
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
