"""Tells what a plan would download and encode, by running its protocols on stand-ins for the items."""

import functools
import time
import timeit
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.digests import canonical
from dataeff_core.base.text import duration
from dataeff_core.catalog.dev import dev_split
from dataeff_core.catalog.entries import Choice
from dataeff_core.contract.dataset import Data, DataInfo
from dataeff_core.contract.items import item_keys, prepared
from dataeff_core.contract.samples import Array, Samples, Task
from dataeff_core.execution.bench import Bench
from dataeff_core.execution.engines.local import default_jobs, one_thread
from dataeff_core.frozen.cache import FeatureCache, encoder_key
from dataeff_core.planning.calls import ask, load
from dataeff_core.planning.trial import Trial

_TIMED_ITEMS = 16


def preparations(trials: Sequence[Trial]) -> Iterator[str]:
    """Yield a line for each download that these trials need, and for each encoder's work."""
    datasets = {str(trial.combination.dataset): trial.combination.dataset for trial in trials}
    sources = {
        source.name: source for dataset in datasets.values() for source in dataset.traits.sources or ()
    }
    for source in sources.values():
        if missing := source.missing():
            yield f"To download into {source.folder}: {', '.join(file.name for file in missing)}."
    by_encoder = defaultdict(list)
    for combination in dict.fromkeys(trial.combination for trial in trials):
        learner = combination.learner
        if learner.parts and (learner.instance.keeps_features or learner.parts[0].traits.pretrained):
            combination.learner.note_code()
            encoder = combination.learner.parts[0]
            own = {
                k: v
                for k, v in encoder.identity["params"].items()
                if k not in encoder.instance.head_parameters
            }
            by_encoder[encoder.entry.name, canonical(own)].append(combination)
    for (name, _), combinations in by_encoder.items():
        yield from _encoding(name, [trial for trial in trials if trial.combination in combinations])


def _encoding(name: str, trials: Sequence[Trial]) -> Iterator[str]:
    learner = trials[0].combination.learner.instance
    cache, count, examples, traits = None, 0, [], trials[0].combination.learner.parts[0].traits
    if traits.weights_digest(False) == "":
        yield f"To download: the model {learner.pretrained}."
    else:
        cache = FeatureCache.of(encoder_key(learner, without=learner.head_parameters))
    for dataset in {str(trial.combination.dataset): trial.combination.dataset for trial in trials}.values():
        data = _data_at_hand(dataset)
        if not (info := data.info() if data else ask(dataset, dataset.traits.describe)):
            continue
        rows = _touched(
            [t for t in trials if str(t.combination.dataset) == str(dataset)], _stand_in(info, data)
        )
        if data and cache and not trials[0].forced_by:
            items = prepared(np.concatenate(_parts(data))[rows], data.inputs)
            rows = np.array(list(cache.missing(item_keys(items)).values()), int)
            examples += [items[rows[:_TIMED_ITEMS]]] if len(rows) else []
        count += len(rows)
    if not count:
        yield f"Nothing is left to encode with {name}."
        return
    seconds = (cache.seconds_per_item() if cache else 0) or (_timed(learner, examples[0]) if examples else 0)
    seconds = seconds or (traits.flops_per_item and traits.flops_per_item / _flops_per_second())
    jobs = default_jobs(["cpu"])
    estimate = (
        f"about {duration(count * seconds / jobs)} on {jobs} cores"
        if seconds
        else "timed once the downloads are here"
    )
    yield f"To encode with {name}: {count:,} items, {estimate}."


def _data_at_hand(dataset: Choice) -> Data | None:
    sources = dataset.traits.sources
    return None if sources is None or any(source.missing() for source in sources) else load(dataset)


def _parts(data: Data) -> list[Array]:
    return [
        *(split.items for split in data.splits().values()),
        *([] if data.unlabelled is None else [data.unlabelled]),
    ]


def _stand_in(info: DataInfo, data: Data | None) -> Data:
    """Return the dataset with each item replaced by the four bytes of its number."""
    n_classes, made = len(info.classes), 0

    def numbers(count: int) -> Array:
        nonlocal made
        made += count
        items = np.arange(made - count, made, dtype="<u4").view(np.uint8)
        return items.reshape((count, 1, 1, 4) if info.inputs == "images" else (count, 4))

    if data is None:  # the labels are made up too
        train = Samples(numbers(sum(info.train_counts)), np.repeat(range(n_classes), info.train_counts))
        return Data(
            info.classes, train, Samples(numbers(info.n_test), np.arange(info.n_test) % n_classes) or None
        )
    splits = {name: attrs.evolve(split, items=numbers(len(split))) for name, split in data.splits().items()}
    extras = {name: splits.pop(name) for name in data.extras}
    pool = None if data.unlabelled is None else numbers(len(data.unlabelled))
    return attrs.evolve(data, **splits, extras=extras, unlabelled=pool, inputs=None)  # type: ignore[arg-type]


@attrs.frozen
class _Onlooker:
    """A learner, and its own model, that notes the numbers of the items that an encoder would get."""

    uses_pool: bool
    scale: int
    seen: list[Array] = attrs.Factory(list)

    def fit(self, task: Task) -> "_Onlooker":
        validation, pool = (
            task.validation and task.validation.items,
            task.unlabelled if self.uses_pool else None,
        )
        for items in (task.train.items, validation, pool):
            if isinstance(items, np.ndarray):
                self.features(items)
        return self

    def features(self, items: Array) -> Array:
        self.seen.append(np.rint(items * self.scale).astype(np.uint8).reshape(-1).view("<u4"))
        return items.reshape(len(items), -1)

    def predict(self, items: Array) -> Array:
        return np.zeros(len(self.features(items)), int)


def _touched(trials: Sequence[Trial], stand_in: Data) -> Array:
    """Return the numbers of the items that these trials would encode."""
    touched, draws = np.empty(0, np.uint32), {}
    for trial in trials:
        entries = trial.combination
        uses_pool = entries.learner.uses_unlabelled or entries.selector is not None
        draws[canonical([entries.protocol.identity, trial.point, trial.seed, trial.repeat]), uses_pool] = (
            trial
        )
    for (_, uses_pool), trial in draws.items():
        onlooker = _Onlooker(uses_pool, 255 if stand_in.inputs == "images" else 1)
        with suppress(Exception):  # a protocol may look at its items; the run itself reports what fails
            bench = Bench(onlooker, seed=trial.seed, repeat=trial.repeat)
            protocol = trial.combination.protocol
            data = dev_split(stand_in, protocol.traits) if protocol.is_dev else stand_in
            protocol.instance.run(data, dict(trial.point), bench)
        touched = np.union1d(touched, np.concatenate([touched, *onlooker.seen]))
    return touched


def _timed(learner: Any, items: Array) -> float:
    """Return the seconds that one item takes on one core, after a first call that loads the encoder."""
    with one_thread():
        learner.encode(items[:1], "cpu")
        started = time.perf_counter()
        learner.encode(items, "cpu")
    return (time.perf_counter() - started) / len(items)


@functools.cache
def _flops_per_second() -> float:
    """Return about what a network gets from one core here, which is half the speed of a matrix product."""
    matrix = np.ones((512, 512), np.float32)
    with one_thread():
        return len(matrix) ** 3 / min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=20))
