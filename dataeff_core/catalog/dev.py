"""A place to tune: with `dev=True`, any protocol scores on a held-out third of the training set."""

import attrs
import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.base.seeding import stream
from dataeff_core.base.spec import Spec, parse
from dataeff_core.catalog.entries import Choice, Entry
from dataeff_core.contract.dataset import Data, DataInfo
from dataeff_core.contract.suite import Suite
from dataeff_core.contract.traits import Traits
from dataeff_core.data.groups import deal_folds
from dataeff_core.store.record import DEV

_PARTS = 3


def dev_split(data: Data, protocol: Traits) -> Data:
    """Return the data without its test items, and with a third of its training set in their place.

    The split is the same for every seed. It keeps the classes' proportions, and each group on one side.
    """
    rows = protocol.training_sample(data)
    if rows is None:
        rows = np.arange(len(data.train))
    if data.validation_in_pool and data.validation:
        rows = rows[rows < len(data.train) - len(data.validation)]
    sample = data.train.select(rows)
    is_held_out = deal_folds(sample, _PARTS, stream(DEV)) == 0
    return attrs.evolve(
        data,
        train=sample.select(~is_held_out),
        test=sample.select(is_held_out),
        validation_in_pool=False,
        carved_test=False,
        extras={},
    )


def dev_info(info: DataInfo) -> DataInfo:
    """Describe what `dev_split` leaves, closely enough for planning."""
    left = tuple(count * (_PARTS - 1) // _PARTS for count in info.train_counts)
    n_left = sum(count * (_PARTS - 1) // _PARTS for count in info.strata_counts)
    return attrs.evolve(
        info,
        train_counts=left,
        train_total=n_left,
        n_test=info.n_train - n_left,
        carved_test=False,
        extras=(),
        sorted_until=None,
    )


def choose_protocol(entry: Entry, spec: Spec) -> Choice:
    """Choose a protocol. Its parameter `dev` is the core's, and the class never sees it."""
    params = dict(spec.params)
    is_dev = params.pop(DEV, False)
    if not isinstance(is_dev, bool):
        raise InputError(f"{spec.name}: {DEV} must be True or False, not {is_dev!r}.")
    choice = entry.choose(Spec(spec.name, params))
    if not is_dev:
        return choice
    return attrs.evolve(
        choice,
        identity=choice.identity | {"params": choice.identity["params"] | {DEV: True}},
        stored=choice.stored | {"params": choice.stored["params"] | {DEV: True}},
    )


def on_dev(suite: Suite) -> Suite:
    """Return the suite, and its benchmark, with `dev=True` in every protocol."""

    def marked(text: str) -> list[str]:
        return [str(Spec(spec.name, {**spec.params, DEV: True})) for spec in parse(text)]

    blocks = [
        attrs.evolve(block, protocols=[each for text in block.protocols for each in marked(text)])
        for block in suite.blocks
    ]
    benchmark = suite.benchmark and attrs.evolve(
        suite.benchmark,
        protocol=marked(suite.benchmark.protocol)[0],
        conditions={title: marked(text)[0] for title, text in suite.benchmark.conditions.items()},
        controls={title: marked(text)[0] for title, text in suite.benchmark.controls.items()},
    )
    return attrs.evolve(suite, blocks=blocks, benchmark=benchmark, published=())
