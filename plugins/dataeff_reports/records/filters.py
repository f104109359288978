"""Chooses records by their entries."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import attrs

from dataeff_core import Record
from dataeff_core.base import Spec, notices, parse, unknown
from dataeff_core.store import DEV, Kind, entry_in, identity_in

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
    params = dict(spec.params)
    own_keys = {key for key in params if "." not in key}  # the others are a head's
    lacking: set[str] = set()
    explained = {DEV}
    for record in records if own_keys else ():
        stored = entry_in(record, kind)
        if stored["name"] != spec.name:
            continue
        lacking |= own_keys - stored["params"].keys()
        for key in own_keys & stored["params"].keys():
            is_set = key in identity_in(record, kind)["params"]
            is_equal = stored["params"][key] == spec.params[key]
            if is_equal or not is_set:
                explained.add(key)
            if (
                is_equal
                and not is_set
                and key not in (*record["summary"]["points"], *stored.get("paths", ()))
            ):
                params[key] = _Default(spec.params[key])
    if isinstance(spec, ExactSpec):  # it comes from a suite, so there is nothing typed to drop
        lacking.clear()
    for key in sorted(lacking - explained):
        notices.warning(
            "Records of %s from before it had %s are left out. Drop that to see them.", spec.name, key
        )
    return type(spec)(spec.name, params)


def read_filter(records: Sequence[Record], texts: Mapping[Kind, Sequence[str]]) -> dict[Kind, list[Spec]]:
    """Parse typed entries. A name or a parameter that no record has is an error."""
    return {kind: _read_specs(records, kind, typed) for kind, typed in texts.items() if typed}


def _read_specs(records: Sequence[Record], kind: Kind, texts: Sequence[str]) -> list[Spec]:
    params: dict[str, set[str]] = {}
    for record in records:
        entry = entry_in(record, kind)
        params.setdefault(entry["name"], set()).update(entry["params"])
    names = single_names(records, kind)
    specs = [spec for text in texts for spec in parse(text, names)]
    for spec in specs:
        if spec.name not in params:
            raise unknown(f"{kind} in the results:", spec.name, params)
        for key in spec.params.keys() - params[spec.name]:
            raise unknown(f"parameter of {spec.name}:", key, params[spec.name])
    return [with_defaults_marked(spec, records, kind) for spec in specs]


def with_heads(records: Sequence[Record], texts: Sequence[str]) -> list[Record]:
    """Return the records of frozen learners that have one of these heads."""
    values = (record["learner"]["params"].get("head") for record in records)
    names = {value for value in values if isinstance(value, str)}
    heads = [head for text in texts for head in parse(text, names)]
    for name in {head.name for head in heads} - names:
        raise unknown("head in the results:", name, names)

    def has_head(record: Record, head: Spec) -> bool:
        return matches(record, "learner", Spec(record["learner"]["name"]).holding("head", head))

    return [record for record in records if any(has_head(record, head) for head in heads)]


def single_names(records: Iterable[Record], kind: Kind) -> set[str]:
    """Return the names of the records' entries, without those of combined regularizers."""
    entries = (identity_in(record, kind) for record in records)
    return {entry["name"] for entry in entries if kind != "regularizer" or "+" not in entry["package"]}


def passes(record: Record, wanted: Filter) -> bool:
    """Return whether the record matches one of the filter's specs of each kind."""
    return all(any(matches(record, kind, spec) for spec in specs) for kind, specs in wanted.items())


def matches(record: Record, kind: Kind, spec: Spec) -> bool:
    """Return whether the name and the given parameters agree. A list of points matches each of them."""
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
            size = record["point"].get(point_keys[key])
            asked = _listed(stored["params"].get(key))
            stands_for_all = "all" in asked and size not in asked
            agrees = size in _listed(value) or (stands_for_all and "all" in _listed(value))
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
