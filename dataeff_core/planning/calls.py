"""Calls into a chosen entry while planning. A plugin's own bug is reported under its name."""

from typing import Any

from dataeff_core.base.errors import ContractError, InputError
from dataeff_core.catalog.entries import Choice
from dataeff_core.catalog.params import plain
from dataeff_core.contract.dataset import Data, DataInfo
from dataeff_core.contract.protocol import Point, list_points


def ask(choice: Choice, method: str, *arguments: Any) -> Any:
    """Call an optional method. A plugin's own bug is reported under its name."""
    try:
        return getattr(choice.instance, method)(*arguments) if hasattr(choice.instance, method) else None
    except InputError:
        raise
    except Exception as error:
        cause = error if isinstance(error, ContractError) else f"{type(error).__name__}: {error}"
        raise InputError(f"The {choice.entry.kind} {choice} failed in {method}(): {cause}") from error


def points_of(protocol: Choice) -> list[Point]:
    try:
        return [plain(point) for point in list_points(protocol.instance)]
    except (TypeError, ValueError) as error:
        raise InputError(f"The protocol {protocol} cannot list its points: {error}") from error


def load(dataset: Choice) -> Data:
    data = ask(dataset, "load")
    if not isinstance(data, Data):
        raise InputError(f"The dataset {dataset} must return dataeff_core.Data, not {type(data).__name__}.")
    return data


def describe(dataset: Choice, *, fetch: bool = True) -> DataInfo:
    """What the dataset declares, or else what its data shows."""
    info: DataInfo | None = ask(dataset, "describe")
    return load(dataset).info() if info is None or (fetch and info.fingerprint is None) else info
