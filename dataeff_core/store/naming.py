"""Reading a record: the names under which its entries are shown and typed."""

from collections.abc import Mapping
from typing import Any

from dataeff_core.base.errors import printable
from dataeff_core.base.spec import Spec
from dataeff_core.store.read_only import editable
from dataeff_core.store.record import (
    DEFAULTS,
    METHOD_KINDS,
    Kind,
    Record,
    entry_in,
    identity_in,
)


def spec_of(record: Record, kind: Kind) -> Spec:
    """The entry with the parameters that were set."""
    stored = entry_in(record, kind)
    paths = {key: stored["params"][key] for key in stored.get("paths", ())}
    return Spec(stored["name"], editable(identity_in(record, kind)["params"] | paths))


def method_of(record: Record) -> str:
    return method_text(*(str(spec_of(record, kind)) for kind in METHOD_KINDS))


def method_text(learner: str, regularizer: str, selector: str) -> str:
    """The learner, with its regularizer and its selector where they are not the defaults."""
    regularized = learner if regularizer == DEFAULTS["regularizer"] else f"{learner} + {regularizer}"
    return regularized if selector == DEFAULTS["selector"] else f"{regularized} @ {selector}"


def point_text(point: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in point.items())


def describe(record: Record) -> str:
    where = f"{method_of(record)} on {spec_of(record, 'dataset')}, {spec_of(record, 'protocol')}"
    return printable(
        ", ".join(filter(None, [where, point_text(record["point"]), f"repeat {record['repeat']}"]))
    )
