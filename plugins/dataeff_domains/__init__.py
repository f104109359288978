"""Datasets beyond handwriting: satellite tiles, medical images and a table."""

from dataeff_core import Dataset, hookimpl
from dataeff_domains.eurosat import EuroSat
from dataeff_domains.letter import Letter
from dataeff_domains.medmnist import MedMnist


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"eurosat": EuroSat, "letter": Letter, "medmnist": MedMnist}
