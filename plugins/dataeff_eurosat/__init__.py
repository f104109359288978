"""The dataset EuroSAT: satellite tiles."""

from dataeff_core import Dataset, hookimpl
from dataeff_eurosat.eurosat import EuroSat


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"eurosat": EuroSat}
