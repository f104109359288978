"""What a model knows of its labelled items, to tell new items that are unlike them."""

import attrs
import numpy as np

from dataeff_core import Array, Samples
from dataeff_core.contract import as_vectors, target_of
from dataeff_own_data.applying.learner_setup import Fit
from dataeff_own_data.applying.novelty import (
    FeatureNovelty,
    ImageNovelty,
    WordingNovelty,
    lack_words,
)
from dataeff_own_data.reading import thumbnails

_MOST_REFERENCES = 5000
_NOVELTY_OF_NO_WORDS = 2.0


@attrs.frozen(eq=False, kw_only=True)
class Familiarity:
    """The measures of novelty that apply to a model. The largest counts. Without labels there are none."""

    in_features: FeatureNovelty | None = None
    in_images: ImageNovelty | None = None
    in_wording: WordingNovelty | None = None
    spread: Array | None = None
    """Each column's standard deviation, where vectors stand in for features."""
    expects_words: bool = False
    """Whether the items are texts, and every labelled one has a letter or a digit."""

    @classmethod
    def of(cls, fit: Fit) -> "Familiarity":
        train, inputs = fit.trained.train, fit.setup.inputs
        familiarity = cls(expects_words=inputs == "texts" and not lack_words(train.items).any())
        if not len(train):
            return familiarity
        train = cls.references(train)
        if inputs == "vectors" and not fit.frozen:
            spread = train.items.std(0)
            familiarity = attrs.evolve(familiarity, spread=np.where(spread > 0, spread, 1))
        if inputs == "images":
            familiarity = attrs.evolve(familiarity, in_images=ImageNovelty.of(thumbnails(train.items)))
        if inputs == "texts" and not fit.setup.learner.traits.pretrained:
            familiarity = attrs.evolve(familiarity, in_wording=WordingNovelty.of(train.items))
        features = familiarity._features(fit, train.items)
        return attrs.evolve(familiarity, in_features=FeatureNovelty.of(features, train.strata))

    @staticmethod
    def references(train: Samples) -> Samples:
        """Return the labelled items that new ones are compared with: all, or a sample of many."""
        order = np.random.RandomState(0).permutation(len(train))
        return train.select(np.sort(order[:_MOST_REFERENCES]))

    def measure(self, fit: Fit, items: Array, predictions: Array) -> tuple[Array, Array]:
        """Return each item's novelty, and whether it is typical of its predicted class.

        For numbers and tags, all labelled items count as one class.
        """
        novelty, is_typical = np.zeros(len(items)), np.zeros(len(items), bool)
        if self.in_features:
            strata = target_of(predictions).strata(predictions)
            novelty, is_typical = self.in_features.measure(self._features(fit, items), strata)
        if self.in_images:
            novelty = np.maximum(novelty, self.in_images.measure(thumbnails(items)))
        if self.in_wording:
            novelty = np.maximum(novelty, self.in_wording.measure(items))
        if self.expects_words:
            novelty = np.maximum(novelty, _NOVELTY_OF_NO_WORDS * lack_words(items))
        return novelty, is_typical & (novelty <= 1)

    def _features(self, fit: Fit, items: Array) -> Array:
        if self.spread is not None:
            return np.asarray(items / self.spread)
        if hasattr(fit.trained.model, "features"):
            return fit.encode(items)
        return as_vectors(items, fit.setup.inputs)
