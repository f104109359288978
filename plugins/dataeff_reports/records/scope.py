"""The keyword arguments and the flags that say which results to report on."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, TypedDict, cast

import attrs
from cyclopts import Parameter

from dataeff_core.cli import EntryFlags, Plugins

Entries = str | Iterable[str]


class Scope(TypedDict, total=False):
    """Which results to report on."""

    registry: str | Path
    reference: bool
    datasets: Entries
    learners: Entries
    regularizers: Entries
    protocols: Entries
    selectors: Entries
    heads: Entries
    dev: bool
    plugins: Iterable[str | Path]


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class Filters(EntryFlags):
    """The flags that choose records."""

    def scope(self) -> Scope:
        return cast(Scope, attrs.asdict(self, recurse=False))


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class Results(Filters):
    """The flags that choose records, among the shipped ones too."""

    reference: Annotated[bool, Parameter(help="Add the shipped reference results.", show_default=False)] = (
        False
    )
    plugins: Plugins = ()


EVERYTHING = Filters()
ALL_RESULTS = Results()
