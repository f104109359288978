"""The dataset CIFAR-10: small photographs."""

from dataeff_cifar.cifar import Cifar10
from dataeff_core import Dataset, hookimpl


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"cifar10": Cifar10}
