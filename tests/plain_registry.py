"""Reads a registry of any format without dataeff, as docs/registry.md describes it."""

import copy
import json
from pathlib import Path


def stored(path="results.json"):
    """The records, read without dataeff."""
    tables = json.loads(Path(path).read_text("utf-8"))
    trials = list(tables["trials"].values())
    return trials if tables["meta"]["1"]["format"] == 1 else [joined(tables, trial) for trial in trials]


def joined(tables, trial):
    setting, method, point, provenance = (
        copy.deepcopy(tables[f"{field}s"][str(trial.pop(field))])
        for field in ("setting", "method", "point", "provenance")
    )
    place = {"point": dict(point["point"]), "seed": point["seed"], "repeat": trial["repeat"]}
    identity = setting["identity"] | method["identity"] | place | trial.get("identity", {})
    trial["metrics"] = dict(zip(setting.pop("metrics"), trial["metrics"], strict=True))
    if "blocks" in trial:
        point["sampling"]["blocks"] = dict(zip(setting.pop("blocks"), trial.pop("blocks"), strict=True))
    rest = {"identity": identity, "provenance": provenance} | trial.pop("more", {})
    return {"status": "ok", "traces": {}, "error": None} | trial | setting | method | point | rest
