"""How format 2 splits a record into a trial and four shared documents, and joins them again."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

import orjson

from dataeff_core.store.record import METHOD_KINDS, Record

Document = dict[str, Any]

SHARED_TABLES = {"settings": "setting", "methods": "method", "points": "point", "provenances": "provenance"}
"""Each shared table, and the field in which a trial has the number of its document there."""
# The first of these fields that a document has tells its table.
_MARKS = {"id": "trials", "draw": "trials", "sources": "provenances", "dataset": "settings"}
_MARKS |= {"learner": "methods", "n_test": "points", "format": "meta"}

_TRAITS = ("uses_unlabelled", "transductive", "uses_class_names")
_SETTING = ("dataset", "protocol", "summary")
_METHOD = (*METHOD_KINDS, "pretrained", *_TRAITS)
_POINT = ("point", "seed", "n_train", "n_validation", "n_test", "n_unlabelled", "sampling")
_COSTS = ("shared_seconds", "encoding_seconds", "cpu_seconds", "waited_seconds")
_TRIAL = ("status", "repeat", "metrics", "traces", "draw", "seconds", "error", "tuned", *_COSTS)
_TRIAL_NOTES = ("contributor", "rerun")
_KNOWN = {"id", *_SETTING, *_METHOD, *_POINT, *_TRIAL, *_TRIAL_NOTES, "identity", "provenance"}
OWN_FIELDS = frozenset({"id", "sampling", *_TRIAL, *_TRIAL_NOTES})
"""The fields of a record that its trial has a part in. The others come from shared documents alone."""
_SETTING_IDENTITY = ("dataset", "protocol", "fingerprint")
_SHARED_IDENTITY = {*_SETTING_IDENTITY, *METHOD_KINDS}
_PLACE = ("point", "seed", "repeat")


def split(record: Record) -> tuple[Document, tuple[Document, ...]]:
    """Return the trial's own fields but for its id, and its document for each shared table."""
    fields, identity = cast(Document, record), cast(Document, record["identity"])
    setting = _only(fields, _SETTING) | {"identity": _only(identity, _SETTING_IDENTITY)}
    method = _only(fields, _METHOD) | {"identity": _only(identity, METHOD_KINDS)}
    point, own = _only(fields, _POINT), _only(fields, _TRIAL + _TRIAL_NOTES)
    setting["metrics"], own["metrics"] = list(record["metrics"]), list(record["metrics"].values())
    if "sampling" in point:
        point["sampling"] = dict(point["sampling"])
        blocks = point["sampling"].pop("blocks")
        setting["blocks"], own["blocks"] = list(blocks), list(blocks.values())
    for key, usual in (("status", "ok"), ("traces", {}), ("error", None)):
        if own[key] == usual:
            del own[key]
    # A forged identity is kept as it is, for `verify` to find. As text, 1 differs from 1.0.
    if unusual := {
        key: value
        for key, value in identity.items()
        if key not in _SHARED_IDENTITY
        and (key not in _PLACE or orjson.dumps(value) != orjson.dumps(fields[key]))
    }:
        own["identity"] = unusual
    if not fields.keys() <= _KNOWN:
        own["more"] = {key: value for key, value in fields.items() if key not in _KNOWN}
    return own, (setting, method, point, fields["provenance"])


def join(
    trial: Document, setting: Document, method: Document, point: Document, provenance: Document
) -> Record:
    """Return the record that `split` took apart. It holds the documents' own values, not copies.

    The fields come in the order in which a run writes them, so that an export keeps its text.
    """
    place = {"point": point["point"], "seed": point["seed"], "repeat": trial["repeat"]}
    record = {
        "id": trial["id"],
        "status": trial.get("status", "ok"),
        **_entries(setting, method),
        **place,
        "metrics": dict(zip(setting["metrics"], trial["metrics"], strict=True)),
        "traces": trial.get("traces", {}),
        "draw": trial["draw"],
        "n_train": point["n_train"],
        "n_validation": point["n_validation"],
        "n_test": point["n_test"],
        "seconds": trial["seconds"],
        "error": trial.get("error"),
    }
    if "sampling" in point:
        blocks = dict(zip(setting["blocks"], trial["blocks"], strict=True))
        record["sampling"] = {**point["sampling"], "blocks": blocks}
    for key, document in (("tuned", trial), ("n_unlabelled", point), *((key, trial) for key in _COSTS)):
        if key in document:
            record[key] = document[key]
    for key in _TRAITS:
        if key in method:
            record[key] = method[key]
    record["summary"], record["pretrained"] = setting["summary"], method["pretrained"]
    record["identity"] = {
        **_entries(setting["identity"], method["identity"]),
        "fingerprint": setting["identity"]["fingerprint"],
        **place,
        **trial.get("identity", {}),
    }
    record["provenance"] = provenance
    for key in _TRIAL_NOTES:
        if key in trial:
            record[key] = trial[key]
    record |= trial.get("more", ())
    return cast(Record, record)


def table_of(document: Any) -> str | None:
    """Return the table that a document belongs to, as its fields tell."""
    fields = document if isinstance(document, dict) else ()
    return next((table for mark, table in _MARKS.items() if mark in fields), None)


def _entries(setting: Document, method: Document) -> Document:
    entries = {
        "dataset": setting["dataset"],
        "learner": method["learner"],
        "regularizer": method["regularizer"],
        "protocol": setting["protocol"],
    }
    if "selector" in method:
        entries["selector"] = method["selector"]
    return entries


def _only(fields: Mapping[str, Any], keys: Iterable[str]) -> Document:
    return {key: fields[key] for key in keys if key in fields}
