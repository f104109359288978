"""A model whose answer is its likeliest class."""

import numpy as np

from dataeff_core.contract.samples import Array


class Likeliest:
    """Gives a model that has `probabilities` its `predict`. The bench then computes them only once."""

    __slots__ = ()

    def probabilities(self, images: Array) -> Array:
        raise NotImplementedError

    def predict(self, images: Array) -> Array:
        return np.asarray(self.probabilities(images).argmax(1))
