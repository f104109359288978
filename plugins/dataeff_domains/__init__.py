"""Datasets beyond handwriting: satellite tiles and medical images."""

from dataeff_core import Dataset, hookimpl
from dataeff_domains.eurosat import EuroSat
from dataeff_domains.medmnist import MedMnist


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"eurosat": EuroSat, "medmnist": MedMnist}
