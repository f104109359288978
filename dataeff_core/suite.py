"""Suites: blocks of crossed entries, and the published figures that they reproduce."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import attrs
import numpy as np

from dataeff_core.errors import InputError, unknown
from dataeff_core.limits import MAX_TEXT_BYTES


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
    """Every dataset × learner × regularizer × protocol, each repeated."""

    datasets: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    learners: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    regularizers: tuple[str, ...] = attrs.field(default=("none",), converter=as_entries)
    protocols: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    repeats: int = attrs.field(default=1, converter=_as_int, validator=_whole_number(1, 2**32 - 1))
    seed: int = attrs.field(default=0, converter=_as_int, validator=_whole_number(0, 2**32 - 1))


@attrs.frozen(kw_only=True)
class Published:
    """One cell of a paper's table, as a fraction, with the entries that have the paper's settings."""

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

    @property
    def method(self) -> str:
        return self.learner if self.regularizer == "none" else f"{self.learner} + {self.regularizer}"


@attrs.frozen
class Suite:
    summary: str
    blocks: tuple[Block, ...] = attrs.field(converter=tuple[Block, ...])
    published: tuple[Published, ...] = attrs.field(default=(), converter=tuple[Published, ...])

    def replacing(self, **parts: Any) -> "Suite":
        """The suite with those parts of every block replaced. None or an empty list replaces nothing."""
        given = {key: value for key, value in parts.items() if value or value == 0}
        return attrs.evolve(self, blocks=tuple(attrs.evolve(block, **given) for block in self.blocks))


def read_suite(path: str | Path) -> Suite:
    """Read a TOML file. Keys at the top are defaults for each `[[blocks]]`, or are the only block."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_TEXT_BYTES:,} bytes.")
        return _structure(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(f"Cannot read the suite {path}: save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError, InputError) as error:
        raise InputError(f"Cannot read the suite {path}: {error}") from None


def _structure(top: dict[str, Any]) -> Suite:
    summary, tables = top.pop("summary", ""), top.pop("blocks", [{}])
    if not isinstance(tables, list) or not tables or not all(isinstance(table, dict) for table in tables):
        raise InputError("start each block with the line [[blocks]].")
    keys = list(attrs.fields_dict(Block))
    for table, valid in [(top, [*keys, "summary", "blocks"]), *((table, keys) for table in tables)]:
        for key in table:
            if key not in valid:
                raise unknown("key", key, valid)
    return Suite(str(summary), tuple(Block(**top | table) for table in tables))
