"""Reading a record: the names under which its entries are shown and typed."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from dataeff_core.base.errors import printable
from dataeff_core.base.spec import Spec
from dataeff_core.store.read_only import editable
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
    """The command that runs these trials of one combination, one seed and one number of repeats."""
    first = records[0]
    words = _run(first, [record["point"] for record in records], {}, 1 + max(r["repeat"] for r in records))
    for package, version in first["provenance"].get("packages", {}).items():
        is_file = version is None and package != "script" and "+" not in package
        words += ["--plugin", f"{package}.py"] if is_file else []
    return shlex.join(words)


def command_to_enter(record: Record, points: list[dict[str, Any]], learner: str, repeats: int) -> str:
    """The command that runs another learner, on its own, on this record's track."""
    return shlex.join(_run(record, points, {**DEFAULTS, "learner": learner}, repeats))


def _run(
    record: Record, points: list[dict[str, Any]], instead: Mapping[Kind, str], repeats: int
) -> list[str]:
    texts = {kind: [instead.get(kind) or str(spec_of(record, kind))] for kind in ALL_KINDS}
    grids = _grids(points, list(record["summary"].get("points", {}).values()))
    texts["protocol"] = sorted({str(protocol_spec(record, grid)) for grid in grids})
    words = ["dataeff", "run"]
    for kind, entries in texts.items():
        words += [word for text in entries if text != DEFAULTS.get(kind) for word in (f"-{kind[0]}", text)]
    return [*words, "--repeats", str(repeats), *(["--seed", str(record["seed"])] if record["seed"] else [])]


def _grids(points: list[dict[str, Any]], keys: list[str]) -> list[list[dict[str, Any]]]:
    """A protocol runs every combination of its lists, so the points are split into whole grids."""
    grids = [[point] for point in {repr(point): point for point in points}.values()]
    for key in keys:
        joined: dict[object, list[dict[str, Any]]] = defaultdict(list)
        for grid in grids:
            rest = tuple(
                frozenset(repr(point.get(other)) for point in grid) for other in keys if other != key
            )
            joined[rest] += grid
        grids = list(joined.values())
    return grids
