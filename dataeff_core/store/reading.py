"""What a record says, where it takes more than reading a field."""

from collections.abc import Iterable

import attrs

from dataeff_core.contract.metrics import CLASS_METRICS, Metric, standard_metric
from dataeff_core.contract.samples import Array
from dataeff_core.store.blocks import unpack
from dataeff_core.store.record import METHOD_KINDS, EntryIdentity, Record, Sampling, StoredSummary, kinds_in

# What the first release left unsaid in its records, which have only the names to go by.
_AXIS_UNITS = {"per_class": "labels per class", "size": "labels"}
_CROSS_VALIDATING = {"cv-curve"}
_COPIES_OF_A_TEST_ITEM = {"mnist-noise": 5, "mnist-img": 5}


def metric_of(summary: StoredSummary, name: str) -> Metric:
    """Its direction and unit. The unit is empty where nothing tells it."""
    if stated := summary.get("metrics", {}).get(name):
        return Metric(higher_is_better=stated["higher_is_better"], unit=stated["unit"])
    if name in CLASS_METRICS:  # earlier releases recorded even an error as higher-is-better
        return CLASS_METRICS[name]
    metric = standard_metric(name) or Metric(unit="")
    if name == summary["metric"]:
        return attrs.evolve(metric, higher_is_better=summary["higher_is_better"])
    return metric


def axis_unit(summary: StoredSummary) -> str:
    axis = str(summary["axis"])
    return summary.get("axis_unit") or _AXIS_UNITS.get(axis, axis)


def setting_of(record: Record, protocol: EntryIdentity | None = None) -> list[object]:
    """The data and the protocol, which the trials of a track share. Links to tables are hashed from it."""
    identity = record["identity"]
    return [identity["dataset"], identity["fingerprint"], protocol or identity["protocol"]]


def unrevised_sources(record: Record) -> dict[str, str]:
    """Return digests of what no test ties to a revision: code that is not bundled, and outside files."""
    provenance, identity = record["provenance"], record["identity"]
    bundled = {
        kind
        for kind in kinds_in(record)
        if provenance["packages"].get(identity[kind]["package"]) is not None
        if kind not in provenance.get("third_party", ())
    }
    return {key: digest for key, digest in provenance["sources"].items() if key not in bundled}


def mixes_versions(records: Iterable[Record], *, across_tasks: bool = False) -> bool:
    """Return whether these trials of one method ran different versions of some code, weights or files.

    `across_tasks` compares only the code of the method, since each task has its own data and encoder.
    """
    distinct = {id(record["provenance"]): record for record in records if record["status"] == "ok"}.values()
    keys = {key for record in distinct for key in unrevised_sources(record)}
    if across_tasks:
        keys &= set(METHOD_KINDS)
    return any(len({record["provenance"]["sources"].get(key) for record in distinct}) > 1 for key in keys)


def sampling_of(record: Record) -> Sampling:
    """A record from before this was kept has no blocks, and only its counts to go by."""
    crossed = record["protocol"]["name"] in _CROSS_VALIDATING
    folds = record["protocol"]["params"].get("folds", 1) if crossed else 1
    if "sampling" in record:
        return record["sampling"] | {"folds": folds} if crossed else record["sampling"]
    share = record["n_train"] / max(1, record["n_test"]) if crossed else 0.0
    # Where classes are unequal, the smallest is taken to have half of an even share.
    metrics = record["metrics"]
    is_unequal = abs(metrics.get("balanced_accuracy", 0) - metrics.get("accuracy", 0)) > 0.01
    items = record["n_test"] // (2 if is_unequal and "balanced_accuracy" in metrics else 1)
    items //= _COPIES_OF_A_TEST_ITEM.get(record["dataset"]["name"], 1)
    return Sampling(items=items, classes=0, share=share, crossed=crossed, folds=folds, blocks={})


def blocks_of(record: Record, metric: str) -> Array:
    """The metric's deviation in each block of test items. Empty where the record does not tell."""
    blocks = record["sampling"]["blocks"] if "sampling" in record else {}
    if metric == "error" and metric not in blocks:
        return -unpack(blocks.get("accuracy", ""))
    return unpack(blocks.get(metric, ""))
