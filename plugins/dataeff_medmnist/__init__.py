"""The MedMNIST datasets: small medical images."""

from dataeff_core import Dataset, hookimpl
from dataeff_medmnist.medmnist import MedMnist


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"medmnist": MedMnist}
