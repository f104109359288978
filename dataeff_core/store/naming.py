"""Reading a record: the names under which its entries are shown and typed."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from dataeff_core.base.spec import Spec
from dataeff_core.base.text import printable
from dataeff_core.store.record import (
    ALL_KINDS,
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
    return Spec(stored["name"], identity_in(record, kind)["params"] | paths)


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


def protocol_spec(record: Record, points: Iterable[dict[str, Any]]) -> Spec:
    """The record's protocol, set to run these points."""
    spec, points = spec_of(record, "protocol"), list(points)
    lists = {
        name: sorted({point[key] for point in points})
        for name, key in record["summary"].get("points", {}).items()
        if all(type(point.get(key)) is int for point in points)
    }
    return Spec(spec.name, {**spec.params, **lists})


def command_for(records: list[Record]) -> str:
    """The command that runs these trials of one combination and one seed."""
    first = records[0]
    specs = {kind: spec_of(first, kind) for kind in ALL_KINDS}
    specs["protocol"] = protocol_spec(first, (record["point"] for record in records))
    words = ["dataeff", "run"]
    for kind, spec in specs.items():
        if spec.name != DEFAULTS.get(kind):
            words += [f"-{kind[0]}", str(spec)]
    words += ["--repeats", str(1 + max(record["repeat"] for record in records))]
    words += ["--seed", str(first["seed"])] if first["seed"] else []
    for package, version in first["provenance"].get("packages", {}).items():
        is_file = version is None and package != "script" and "+" not in package
        words += ["--plugin", f"{package}.py"] if is_file else []
    return shlex.join(words)
