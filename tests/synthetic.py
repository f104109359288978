"""Records with known truth, for testing reports. Their test set has no luck, unless a test gives it some."""

import numpy as np

from dataeff_core.base.digests import hash_json
from dataeff_core.store import Registry
from dataeff_core.store.blocks import pack


def record(
    learner, size, repeat, accuracy, *, params=None, regularizer="none", validation=0, dataset="toy", **more
):
    entries = {
        "dataset": {"name": dataset, "params": {}},
        "learner": {"name": learner, "params": params or {}},
        "regularizer": {"name": regularizer, "params": {}},
        "protocol": {"name": "learning-curve", "params": {"validation": validation} if validation else {}},
    }
    place = {"point": {"per_class": size}, "seed": more.pop("seed", 0), "repeat": repeat}
    identity = {kind: entry | {"package": "toys", "revision": 1} for kind, entry in entries.items()}
    identity |= {"fingerprint": "0123456789abcdef", **place}
    entries["protocol"] = {
        "name": "learning-curve",
        "params": {"per_class": [size], "validation": validation},
    }
    failed = accuracy is None
    return {
        "id": hash_json(identity),
        "identity": identity,
        "status": "failed" if failed else "ok",
        **entries,
        **place,
        "draw": f"{size}-{repeat}",
        "n_train": 10 * size,
        "n_validation": 10 * validation,
        "n_test": 1000,
        "metrics": {} if failed else {"accuracy": float(accuracy)} | more.pop("metrics", {}),
        "traces": {},
        "seconds": 1.0,
        "error": {"kind": "ValueError", "message": "no", "traceback": ""} if failed else None,
        "pretrained": False,
        "summary": {
            "metric": "accuracy",
            "higher_is_better": True,
            "axis": "per_class",
            "trim": 0,
            "shared_test": True,
            "also": [],
            "points": {"per_class": "per_class"},
        },
        "sampling": {
            "items": 10**6,
            "classes": 10,
            "share": 0.0,
            "crossed": False,
            "blocks": {"accuracy": pack(np.zeros(32))},
        },
        "provenance": {"packages": {"toys": "1.0"}, "sources": {"learner": "a"}, "device": "cpu"},
    } | more


def curve(learner, means, repeats=5, noise=0.002, **more):
    """The draws' luck is shared by all learners, as in a real run; the noise is each learner's own."""
    own = np.random.RandomState(sum(learner.encode()))
    luck = np.random.RandomState(0).randn(100) * 0.02
    luck -= luck[:5].mean()
    return [
        record(learner, size, repeat, mean + luck[repeat] + noise * own.randn(), **more)
        for size, mean in means.items()
        for repeat in range(repeats)
    ]


def save(records, path="results.json"):
    with Registry(path).editing() as held:
        held.update({each["id"]: each for each in records})
    return path


def unwrapped(text):
    """The text on one line, so that a test can look for a sentence wherever it was wrapped."""
    return " ".join(str(text).split())
