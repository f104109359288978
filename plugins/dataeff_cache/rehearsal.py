"""Tells what a plan would download and encode, by running its protocols on stand-ins for the items."""

import timeit
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Bench, Data, DataInfo, Samples, Task, Traits
from dataeff_core.base import canonical, duration
from dataeff_core.catalog import Choice, dev_split
from dataeff_core.contract import item_keys, loaded, prepared
from dataeff_core.execution import default_jobs, one_thread
from dataeff_core.frozen import FeatureCache
from dataeff_core.planning import Combination, Trial, ask, load

_TIMED_ITEMS = 16
_TIMED_TEXTS = 128


def preparations(trials: Sequence[Trial]) -> Iterator[str]:
    """Yield a line for each download that these trials need, and for each encoder's work."""
    datasets = {str(trial.combination.dataset): trial.combination.dataset for trial in trials}
    sources = {
        source.name: source for dataset in datasets.values() for source in dataset.traits.sources or ()
    }
    for source in sources.values():
        if missing := source.missing():
            yield f"To download into {source.folder}: {', '.join(file.name for file in missing)}."
    encoders: dict[str, tuple[str, Any]] = {}
    users: dict[str, set[Combination]] = defaultdict(set)
    for combination in dict.fromkeys(trial.combination for trial in trials):
        learner = combination.learner
        if not learner.parts:
            continue
        learner.note_code()
        for text, encoder in learner.instance.cached_encoders().items():
            settings = attrs.asdict(encoder, recurse=False)
            key = repr([type(encoder), *(v for k, v in settings.items() if k not in encoder.head_parameters)])
            encoders.setdefault(key, (text or learner.entry.name, encoder))
            users[key].add(combination)
    for key, (name, encoder) in encoders.items():
        yield from _encoding(name, encoder, [trial for trial in trials if trial.combination in users[key]])


def _encoding(name: str, encoder: Any, trials: Sequence[Trial]) -> Iterator[str]:
    cache = None
    if Traits.of(encoder, "learner").weights_digest(False) == "":
        yield f"To download: the model {encoder.pretrained}."
    else:
        cache = FeatureCache.of(encoder.cache_key())
    count, seconds, loading = 0, 0.0, 0.0
    for text, dataset in {str(t.combination.dataset): t.combination.dataset for t in trials}.items():
        data = _data_at_hand(dataset)
        info = data.info() if data else ask(dataset, dataset.traits.describe)
        if not info:
            continue
        rows = _touched([t for t in trials if str(t.combination.dataset) == text], _stand_in(info, data))
        items = prepared(np.concatenate(_parts(data))[rows], data.inputs) if data else None
        if items is not None and cache and not trials[0].forced_by:
            items = items[list(cache.missing(item_keys(items)).values())]
        left = len(rows if items is None else items)
        if not left:
            continue
        # Each dataset is timed on its own, since texts differ in length.
        per_item = cache.seconds_per_item() if cache else 0
        if (
            cache
            and items is not None
            and not trials[0].forced_by
            and (info.inputs != "images" or not per_item)
        ):
            first_call, per_item = _timed(encoder, items, info.inputs)
            loading = max(loading, first_call)
        with one_thread():
            seconds += left * (per_item or encoder.estimated_seconds(items))
        count += left

    jobs = default_jobs(["cpu"])
    if not count:
        yield f"Nothing is left to encode with {name}."
    elif seconds:
        estimate = duration(loading + seconds / jobs)
        yield f"To encode with {name}: {count:,} items, about {estimate} on {jobs} cores."
    else:
        yield f"To encode with {name}: {count:,} items, timed once the downloads are here."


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
        counts = info.strata_counts
        train, test = (
            Samples(numbers(len(strata)), info.target.from_classes(strata, n_classes))
            for strata in (np.repeat(range(len(counts)), counts), np.arange(info.n_test) % len(counts))
        )
        return Data(info.classes, train, test or None, target=info.target)
    splits = {name: attrs.evolve(split, items=numbers(len(split))) for name, split in data.splits().items()}
    extras = {name: splits.pop(name) for name in data.extras}
    pool = None if data.unlabelled is None else numbers(len(data.unlabelled))
    return attrs.evolve(data, **splits, extras=extras, unlabelled=pool, inputs=None)  # type: ignore[arg-type]


@attrs.frozen
class _Onlooker:
    """A learner, and its own model, that notes the numbers of the items that an encoder would get."""

    uses_pool: bool
    scale: int
    answer: Array
    """One label, which it gives to every item."""
    seen: list[Array] = attrs.Factory(list)

    def fit(self, task: Task) -> "_Onlooker":
        validation, pool = (
            task.validation and task.validation.items,
            task.unlabelled if self.uses_pool else None,
        )
        for items in (task.train.items, validation, pool):
            if isinstance(items, np.ndarray) and len(items):
                self.features(items)
        return self

    def features(self, items: Array) -> Array:
        self.seen.append(np.rint(items * self.scale).astype(np.uint8).reshape(-1).view("<u4"))
        return items.reshape(len(items), -1)

    def predict(self, items: Array) -> Array:
        return np.repeat(self.answer, len(self.features(items)), axis=0)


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
        answer = stand_in.target.from_classes(np.zeros(1, int), len(stand_in.classes))
        onlooker = _Onlooker(uses_pool, scale=255 if stand_in.inputs == "images" else 1, answer=answer)
        with suppress(Exception):  # a protocol may look at its items; the run itself reports what fails
            bench = Bench(onlooker, seed=trial.seed, repeat=trial.repeat)
            protocol = trial.combination.protocol
            data = dev_split(stand_in, protocol.traits) if protocol.is_dev else stand_in
            protocol.instance.run(data, dict(trial.point), bench)
        touched = np.union1d(touched, np.concatenate([touched, *onlooker.seen]))
    return touched


def _timed(encoder: Any, items: Array, inputs: str) -> tuple[float, float]:
    """Return the seconds of a first call, which loads the encoder, and then of one item on one core."""
    count = _TIMED_TEXTS if inputs == "texts" else _TIMED_ITEMS
    sample = loaded(items[np.random.RandomState(0).permutation(len(items))[: count + 1]])
    with one_thread():
        first_call = timeit.timeit(lambda: encoder.encode(sample[-1:], "cpu"), number=1)
        sample = sample[:count]
        return first_call, timeit.timeit(lambda: encoder.encode(sample, "cpu"), number=1) / len(sample)
