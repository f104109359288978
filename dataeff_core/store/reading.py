"""What a record says, where it takes more than reading a field."""

import attrs

from dataeff_core.contract.metrics import FRACTION, Metric, standard_metric
from dataeff_core.store.record import KINDS, Record, StoredSummary

# Records from before protocols stated these have only the names.
_AXIS_UNITS = {"per_class": "labels per class", "size": "labels"}


def metric_of(summary: StoredSummary, name: str) -> Metric:
    """Its direction and unit. The unit is empty where nothing tells it."""
    if stated := summary.get("metrics", {}).get(name):
        return Metric(higher_is_better=stated["higher_is_better"], unit=stated["unit"])
    metric = standard_metric(name) or Metric(unit="")
    return (
        attrs.evolve(metric, higher_is_better=summary["higher_is_better"])
        if name == summary["metric"]
        else metric
    )


def is_fraction(metric: str) -> bool:
    return (standard_metric(metric) or Metric(unit="")).unit == FRACTION


def axis_unit(summary: StoredSummary) -> str:
    axis = str(summary["axis"])
    return summary.get("axis_unit") or _AXIS_UNITS.get(axis, axis)


def unrevised_sources(record: Record) -> dict[str, str]:
    """Digests of what no `revision` vouches for: plugin files, scripts, and folders that entries read."""
    packages, identity = record["provenance"]["packages"], record["identity"]
    installed = {kind for kind in KINDS if packages.get(identity[kind]["package"]) is not None}
    return {key: digest for key, digest in record["provenance"]["sources"].items() if key not in installed}
