"""Suites: blocks of crossed entries, and the published figures that they reproduce."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.contract.dataset import DataInfo

if TYPE_CHECKING:
    from dataeff_core.store.record import Record

Advise = Callable[[Sequence["Record"], Callable[["Record"], dict[str, Any]]], str]


def as_entries(value: str | Iterable[str]) -> tuple[str, ...]:
    entries = (value,) if isinstance(value, str) or not isinstance(value, Iterable) else tuple(value)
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
    repeats: int = attrs.field(default=1, converter=_as_int, validator=_whole_number(1, 2**32 - 1))
    seed: int = attrs.field(default=0, converter=_as_int, validator=_whole_number(0, 2**32 - 1))

    def entries(self, kind: str) -> tuple[str, ...]:
        return tuple(getattr(self, f"{kind}s"))


@attrs.frozen(kw_only=True)
class Published:
    """One cell of a paper's table, as a fraction, with the entries that have the paper's settings.

    A figure with a `name` is of a method that no entry implements. Its entries are those to set beside it,
    and its `note` says how its setting differs.
    """

    source: str
    dataset: str
    learner: str
    regularizer: str = "none"
    protocol: str
    point: Mapping[str, Any]
    metric: str
    mean: float | None
    spread: float | None = None
    spread_kind: Literal["standard error", "standard deviation"] = "standard error"
    repeats: int = 1
    note: str = ""
    selector: str = "random"
    name: str = ""

    @property
    def method(self) -> str:
        return self.name or self.ours

    @property
    def ours(self) -> str:
        """The entries, as a row is labelled."""
        text = self.learner if self.regularizer == "none" else f"{self.learner} + {self.regularizer}"
        return text if self.selector == "random" else f"{text} @ {self.selector}"


@attrs.frozen
class BenchmarkTask:
    """One task of a benchmark: a dataset, its kind of data, and the encoder under which heads enter."""

    title: str
    kind: str
    dataset: str
    encoder: str


@attrs.frozen(kw_only=True)
class Benchmark:
    """Makes a suite's tasks one score: the mean over the tasks of the area under the curve at `sizes`.

    A row is a head under each task's own encoder, or a whole learner, with its selector. Rows are set against
    the `baseline` head with random labels, whose shipped curve runs on beyond `sizes`. Where there are
    `conditions`, which are titles with their protocols, each row is also set against itself under `protocol`.
    """

    name: str
    version: int
    tasks: tuple[BenchmarkTask, ...]
    protocol: str
    """The protocol, without its sizes."""
    sizes: tuple[int, ...]
    baseline: str = "probe"
    conditions: Mapping[str, str] = attrs.field(factory=dict, hash=False)


@attrs.frozen
class Suite:
    """Blocks of trials under one name.

    A `main` suite's boards come first on the web page, and it chooses the shipped results shown there.

    `tailor` makes blocks for each dataset that the user gives; learners that cannot be had drop out.

    `conclude` gives the text that ends a run, from its records. `advise` gives a text in place of the run's
    tables; it also gets a function from a record to the arguments of `fit` for that trial's entries.

    `recommend` names the learners, best first, that `fit`, `predict` and `suggest` use when none is named.
    """

    summary: str
    blocks: tuple[Block, ...] = attrs.field(converter=tuple[Block, ...])
    published: tuple[Published, ...] = attrs.field(default=(), converter=tuple[Published, ...])
    main: bool = attrs.field(default=False, kw_only=True)
    tailor: Callable[[DataInfo], Iterable[Block]] | None = attrs.field(default=None, kw_only=True)
    conclude: "Callable[[Sequence[Record]], str] | None" = attrs.field(default=None, kw_only=True)
    benchmark: Benchmark | None = attrs.field(default=None, kw_only=True)
    advise: Advise | None = attrs.field(default=None, kw_only=True)
    recommend: Callable[[DataInfo], Iterable[str]] | None = attrs.field(default=None, kw_only=True)

    def replacing(self, **parts: Any) -> "Suite":
        """The suite with those parts of every block replaced. None or an empty list replaces nothing."""
        given = {key: value for key, value in parts.items() if value or value == 0}
        return attrs.evolve(self, blocks=tuple(attrs.evolve(block, **given) for block in self.blocks))
