"""Suites: blocks of crossed entries, the benchmark that they make, and the figures that they reproduce."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import attrs
import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.base.spec import parse
from dataeff_core.contract.dataset import DataInfo

_LARGEST_SEED = 2**32 - 1


def as_entries(value: str | Iterable[str]) -> tuple[str, ...]:
    """Return one entry or several, each written as text, as a tuple."""
    is_single = isinstance(value, str) or not isinstance(value, Iterable)
    entries: tuple[Any, ...] = (value,) if is_single else tuple(value)
    if isinstance(value, Mapping) or not all(isinstance(entry, str) for entry in entries):
        raise InputError(f'Entries are written as text, such as ["name(key=1)"], not {value!r}.')
    return entries


def _as_int(value: Any) -> Any:
    return int(value) if isinstance(value, np.integer) else value


def _whole_number(least: int, most: int) -> Any:
    def check(_: object, field: "attrs.Attribute[int]", value: object) -> None:
        if type(value) is not int or not least <= value <= most:
            raise InputError(f"{field.name} must be a whole number from {least} to {most:,}, not {value!r}.")

    return check


@attrs.frozen(kw_only=True)
class Block:
    """Every dataset × learner × regularizer × protocol × selector, each repeated."""

    datasets: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    learners: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    regularizers: tuple[str, ...] = attrs.field(default=("none",), converter=as_entries)
    protocols: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    selectors: tuple[str, ...] = attrs.field(default=("random",), converter=as_entries)
    repeats: int = attrs.field(default=1, converter=_as_int, validator=_whole_number(1, _LARGEST_SEED))
    seed: int = attrs.field(default=0, converter=_as_int, validator=_whole_number(0, _LARGEST_SEED))

    def entries(self, kind: str) -> tuple[str, ...]:
        """Return the entries of one kind, such as "learner"."""
        return tuple(getattr(self, f"{kind}s"))


@attrs.frozen(kw_only=True)
class Published:
    """One cell of a paper's table, with the entries that have the paper's settings."""

    source: str
    dataset: str
    learner: str
    regularizer: str = "none"
    protocol: str
    point: Mapping[str, Any]
    metric: str
    mean: float | None
    """A fraction, not a percentage."""
    spread: float | None = None
    spread_kind: Literal["standard error", "standard deviation"] = "standard error"
    repeats: int = 1
    note: str = ""
    """How the paper's setting differs from that of the entries."""
    selector: str = "random"
    name: str = ""
    """The name of a method that no entry implements. The entries are then those to set beside it."""

    @property
    def method(self) -> str:
        """The label of the paper's method."""
        return self.name or self.ours

    @property
    def ours(self) -> str:
        """The label of the entries' row."""
        label = self.learner
        if self.regularizer != "none":
            label += f" + {self.regularizer}"
        if self.selector != "random":
            label += f" @ {self.selector}"
        return label


@attrs.frozen
class BenchmarkTask:
    """One task of a benchmark."""

    title: str
    kind: str
    """The kind of data, such as "images". The tasks of one kind also get a score together."""
    dataset: str
    encoder: str
    """The frozen learner under which heads enter."""
    fingerprint: str | None = attrs.field(default=None, kw_only=True)
    """The fingerprint of the data. If it is given, trials on any other data do not count."""
    encoder_revision: int | float | str | None = attrs.field(default=None, kw_only=True)
    """The encoder's revision. If it is given, any other revision counts as another encoder."""


@attrs.frozen(kw_only=True)
class Benchmark:
    """Makes a suite's tasks one score: the mean over the tasks of the area under the learning curve.

    A row is a head under each task's own encoder, or a whole learner, with its selector.
    """

    name: str
    version: int
    tasks: tuple[BenchmarkTask, ...]
    protocol: str
    """The protocol, without its sizes."""
    sizes: tuple[int, ...]
    """The sizes over which the area is taken."""
    baseline: str = "probe"
    """The head against which, with random labels, every row is set. Its curve may run beyond `sizes`.

    For numbers and tags, the probe stands for their own linear head.
    """
    conditions: Mapping[str, str] = attrs.field(factory=dict, hash=False)
    """Titles of harder settings, each with its protocol. A row is set against itself under `protocol`."""
    controls: Mapping[str, str] = attrs.field(factory=dict, hash=False)
    """For a condition that changes the task, by its title, the protocol of that task on clean data."""
    meanings: Mapping[str, str] = attrs.field(factory=dict, hash=False)
    """A sentence on each condition, by its title."""
    draws: str = ""
    """A sentence on how the labels are drawn, for the table's caption."""
    disclosures: Mapping[str, str] = attrs.field(factory=dict, hash=False)
    """What readers must know of a method, by its name, such as that it was developed on these tasks.

    The sentence is printed wherever the method's row stands.
    """

    @property
    def is_dev(self) -> bool:
        """Whether its protocol scores on a held-out part of each pool, in place of the test sets."""
        return any(spec.params.get("dev") for spec in parse(self.protocol))


@attrs.frozen
class Suite:
    """Blocks of trials under one name."""

    summary: str
    blocks: tuple[Block, ...] = attrs.field(converter=tuple[Block, ...])
    published: tuple[Published, ...] = attrs.field(default=(), converter=tuple[Published, ...])
    """The figures that `reproduce` sets beside the measured ones."""
    main: bool = attrs.field(default=False, kw_only=True)
    """Whether its boards come first on the web page. Main suites choose the shipped results shown there."""
    tailor: Callable[[DataInfo], Iterable[Block]] | None = attrs.field(default=None, kw_only=True)
    """Makes the blocks for each dataset that the user gives. Learners that cannot be had are left out."""
    screen: Callable[[list[Any], Mapping[str, Any]], list[Any]] | None = attrs.field(
        default=None, kw_only=True
    )
    """Picks the planned trials to run, given the records so far by id. It is asked until those are done."""
    benchmark: Benchmark | None = attrs.field(default=None, kw_only=True)

    def replacing(self, **parts: Any) -> "Suite":
        """Return the suite with these parts of every block replaced. None and [] replace nothing."""
        given = {key: value for key, value in parts.items() if value or value == 0}
        return attrs.evolve(self, blocks=tuple(attrs.evolve(block, **given) for block in self.blocks))
