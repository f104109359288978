"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

import attrs
from cyclopts import Parameter

from dataeff_core.store import DEFAULT_REGISTRY

_ENTRY = "as name or name(key=value, ...). Repeat the flag for several."
Datasets = Annotated[
    tuple[str, ...], Parameter(["--dataset", "-d"], help=f"A dataset, {_ENTRY}", show_default=False)
]
Learners = Annotated[
    tuple[str, ...], Parameter(["--learner", "-l"], help="A learner, likewise.", show_default=False)
]
Regularizers = Annotated[
    tuple[str, ...],
    Parameter(["--regularizer", "-r"], help="A regularizer, likewise; a+b applies both.", show_default=False),
]
Protocols = Annotated[
    tuple[str, ...], Parameter(["--protocol", "-p"], help="A protocol, likewise.", show_default=False)
]
Selectors = Annotated[
    tuple[str, ...], Parameter(["--selector", "-s"], help="A selector, likewise.", show_default=False)
]
Heads = Annotated[
    tuple[str, ...], Parameter("--head", help="A head for the frozen learners, likewise.", show_default=False)
]
Plugins = Annotated[
    tuple[Path, ...], Parameter("--plugin", help="A plugin in one .py file.", show_default=False)
]
RegistryFile = Annotated[Path, Parameter("--registry", help="The file of results.")]
SuiteName = Annotated[str | None, Parameter(help="A suite, by name or as a .toml file.")]
Json = Annotated[bool, Parameter("--json", help="Print JSON.", show_default=False)]
Out = Annotated[Path | None, Parameter(["--out", "-o"], help="Write to this file.")]
Jobs = Annotated[
    int | None, Parameter(["--jobs", "-j"], help="The number of workers; by default one for each core.")
]
Device = Annotated[str, Parameter(help="cpu, cuda, or auto: cuda where there is a GPU.")]


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class EntryFlags:
    """The flags that name entries and the registry."""

    datasets: Datasets = ()
    learners: Learners = ()
    regularizers: Regularizers = ()
    protocols: Protocols = ()
    selectors: Selectors = ()
    heads: Heads = ()
    dev: Annotated[
        bool,
        Parameter(help="Use a held-out third of each pool in place of the test sets.", show_default=False),
    ] = False
    registry: RegistryFile = DEFAULT_REGISTRY
