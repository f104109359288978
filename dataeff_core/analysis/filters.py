"""Chooses records by their entries."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import attrs

from dataeff_core.base.errors import notices, unknown
from dataeff_core.base.spec import Spec, parse
from dataeff_core.store.record import DEV, Kind, Record, entry_in, identity_in

Filter = Mapping[Kind, Sequence[Spec]]
"""For each kind, the specs of which a record must match one."""


class ExactSpec(Spec):
    """A spec that also wants every parameter that it does not give to be at its default."""


@attrs.frozen
class _Default:
    """A parameter's default. It also matches the records from before there was such a parameter."""

    value: Any


def with_defaults_marked(spec: Spec, records: Iterable[Record], kind: Kind) -> Spec:
    """Mark the values that some record shows to be defaults, since it has them outside its identity."""
    params, unknown_keys, is_older = dict(spec.params), set(spec.params), set[str]()
    for record in records if params else ():
        if (stored := entry_in(record, kind))["name"] == spec.name:
            is_older |= {key for key in params.keys() - stored["params"].keys() if "." not in key}
            for key in unknown_keys & stored["params"].keys():
                is_set, is_equal = (
                    key in identity_in(record, kind)["params"],
                    stored["params"][key] == params[key],
                )
                unknown_keys -= {key} if is_equal or not is_set else set()
                if (
                    is_equal
                    and not is_set
                    and "." not in key
                    and key not in (*record["summary"]["points"], *stored.get("paths", ()))
                ):
                    params[key] = _Default(params[key])
    for key in sorted(is_older & unknown_keys - {DEV}):
        notices.warning(
            "Records of %s from before it had %s are left out. Drop that to see them.", spec.name, key
        )
    return type(spec)(spec.name, params)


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
            chosen[kind] = [with_defaults_marked(spec, records, kind) for spec in chosen[kind]]
    return chosen


def with_heads(records: Sequence[Record], texts: Sequence[str]) -> list[Record]:
    """Return the records of frozen learners that have one of these heads."""
    names = {head for r in records if isinstance(head := r["learner"]["params"].get("head"), str)}
    heads = [head for text in texts for head in parse(text, names)]
    for name in {head.name for head in heads} - names:
        raise unknown("head in the results:", name, names)
    return [
        record
        for record in records
        if any(
            matches(record, "learner", Spec(record["learner"]["name"]).holding("head", head))
            for head in heads
        )
    ]


def single_names(records: Iterable[Record], kind: Kind) -> set[str]:
    """The names of entries, without those of combined regularizers."""
    identities = (identity_in(record, kind) for record in records)
    return {
        identity["name"] for identity in identities if kind != "regularizer" or "+" not in identity["package"]
    }


def passes(record: Record, wanted: Filter) -> bool:
    return all(any(matches(record, kind, spec) for spec in specs) for kind, specs in wanted.items())


def matches(record: Record, kind: Kind, spec: Spec) -> bool:
    """The name and every given parameter agree. A list of points matches the trials at those points."""
    stored = entry_in(record, kind)
    if stored["name"] != spec.name:
        return False
    point_keys = record["summary"]["points"] if kind == "protocol" else {}
    for key, value in spec.params.items():
        if isinstance(value, _Default):
            agrees = stored["params"].get(key, value.value) == value.value
        elif key in point_keys and "point" not in record:  # a registry's setting, which has many points
            agrees = True
        elif key in point_keys:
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
    """Return whether a path ends in the part of one that a record holds."""
    parts = PurePath(str(end)).parts
    return PurePath(str(path)).parts[-len(parts) :] == parts


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def names_points(record: Record, wanted: Filter) -> bool:
    """Whether the filter lists the points of this record's protocol."""
    specs = (spec for spec in wanted.get("protocol", ()) if spec.name == record["protocol"]["name"])
    return any(spec.params.keys() & record["summary"]["points"].keys() for spec in specs)
