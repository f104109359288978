"""How unsure a learner is of each item, from its probabilities of classes or of tags."""

import numpy as np

from dataeff_core import Array


class ClassUncertainty:
    """An item's probabilities are those of one choice among the classes."""

    def margins(self, probabilities: Array) -> Array:
        """Return each item's gap between its two likeliest labels."""
        second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
        return np.asarray(first - second)

    def entropies(self, probabilities: Array) -> Array:
        from scipy.special import entr

        return np.asarray(entr(probabilities).sum(1))

    def weights(self, probabilities: Array) -> Array:
        """Return how much each item counts in `unsure-herding`."""
        return 1 - self.margins(probabilities)


class TagUncertainty(ClassUncertainty):
    """Each tag is a choice of its own, between yes and no."""

    def margins(self, probabilities: Array) -> Array:
        """The two likeliest sets of tags differ in the tag that is closest to undecided."""
        return np.asarray(np.abs(2 * probabilities - 1).min(1))

    def entropies(self, probabilities: Array) -> Array:
        return super().entropies(probabilities) + super().entropies(1 - probabilities)

    def weights(self, probabilities: Array) -> Array:
        """A label settles all of an item's tags, so all count, and not only the closest."""
        return self.entropies(probabilities)


UNCERTAINTY = {"class": ClassUncertainty(), "tags": TagUncertainty()}
"""By the kind of label."""
