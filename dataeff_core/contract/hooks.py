"""The hooks that a plugin may implement."""

from collections.abc import Mapping

import pluggy

from dataeff_core.contract.interfaces import Dataset, Learner, Protocol, Regularizer, Selector
from dataeff_core.contract.suite import Suite

hookspec = pluggy.HookspecMarker("dataeff")
hookimpl = pluggy.HookimplMarker("dataeff")


@hookspec
def dataeff_datasets() -> Mapping[str, type[Dataset]] | None:
    """Map names to attrs classes with `load() -> Data`."""


@hookspec
def dataeff_learners() -> Mapping[str, type[Learner]] | None:
    """Map names to attrs classes with `fit(task) -> model`."""


@hookspec
def dataeff_regularizers() -> Mapping[str, type[Regularizer]] | None:
    """Map names to attrs classes with `start(setup) -> Effect`."""


@hookspec
def dataeff_protocols() -> Mapping[str, type[Protocol]] | None:
    """Map names to attrs classes with `run(data, point, bench) -> metrics`."""


@hookspec
def dataeff_selectors() -> Mapping[str, type[Selector]] | None:
    """Map names to attrs classes with `choose(query) -> rows`."""


@hookspec
def dataeff_suites() -> Mapping[str, Suite] | None:
    """Map names to suites."""
