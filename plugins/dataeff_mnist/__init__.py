"""Datasets: scikit-learn's digits, and MNIST with its relatives."""

from dataeff_core import Dataset, hookimpl
from dataeff_mnist.digits import Digits
from dataeff_mnist.mnist import FashionMnist, Kmnist, Mnist
from dataeff_mnist.variants import MnistImg, MnistNoise


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {
        "digits": Digits,
        "mnist": Mnist,
        "mnist-noise": MnistNoise,
        "mnist-img": MnistImg,
        "fashion-mnist": FashionMnist,
        "kmnist": Kmnist,
    }
