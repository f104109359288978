"""Chooses records by their entries."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from dataeff_core.base.errors import unknown
from dataeff_core.base.spec import Spec, parse
from dataeff_core.store.record import Kind, Record, entry_in, identity_in

Filter = Mapping[Kind, Sequence[Spec]]
"""For each kind, the specs of which a record must match one."""


class ExactSpec(Spec):
    """A spec that also wants every parameter that it does not give to be at its default."""


def read_filter(records: Sequence[Record], texts: Mapping[Kind, Iterable[str]]) -> dict[Kind, list[Spec]]:
    """Parse typed entries. A name or a parameter that no record has is an error."""
    chosen = {}
    for kind, typed in texts.items():
        if typed := list(typed):
            params: dict[str, set[str]] = {}
            for record in records:
                entry = entry_in(record, kind)
                params.setdefault(entry["name"], set()).update(entry["params"])
            names = single_names(records, kind)
            chosen[kind] = [spec for text in typed for spec in parse(text, names)]
            for spec in chosen[kind]:
                if spec.name not in params:
                    raise unknown(f"{kind} in the results:", spec.name, params)
                for key in spec.params.keys() - params[spec.name]:
                    raise unknown(f"parameter of {spec.name}:", key, params[spec.name])
    return chosen


def single_names(records: Iterable[Record], kind: Kind) -> set[str]:
    """The names of entries, without those of combined regularizers."""
    identities = (identity_in(record, kind) for record in records)
    return {identity["name"] for identity in identities if "+" not in identity["package"]}


def passes(record: Record, wanted: Filter) -> bool:
    return all(any(matches(record, kind, spec) for spec in specs) for kind, specs in wanted.items())


def matches(record: Record, kind: Kind, spec: Spec) -> bool:
    """The name and every given parameter agree. A list of points matches the trials at those points."""
    stored = entry_in(record, kind)
    if stored["name"] != spec.name:
        return False
    point_keys = record["summary"]["points"] if kind == "protocol" else {}
    for key, value in spec.params.items():
        if key in point_keys:
            size, asked = record["point"].get(point_keys[key]), _listed(stored["params"].get(key))
            agrees = size in _listed(value) or (
                "all" in _listed(value) and "all" in asked and size not in asked
            )
        elif key in stored.get("paths", ()):
            kept, given = _listed(stored["params"][key]), _listed(value)
            agrees = len(kept) == len(given) and all(map(_ends_with, given, kept))
        else:
            agrees = key in stored["params"] and _listed(stored["params"][key]) == _listed(value)
        if not agrees:
            return False
    return not isinstance(spec, ExactSpec) or identity_in(record, kind)["params"].keys() <= spec.params.keys()


def _ends_with(path: object, end: object) -> bool:
    """A record may hold only the end of a path."""
    parts = PurePath(str(end)).parts
    return PurePath(str(path)).parts[-len(parts) :] == parts


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def names_points(record: Record, wanted: Filter) -> bool:
    """Whether the filter lists the points of this record's protocol."""
    specs = (spec for spec in wanted.get("protocol", ()) if spec.name == record["protocol"]["name"])
    return any(spec.params.keys() & record["summary"]["points"].keys() for spec in specs)
