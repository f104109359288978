"""What `tfidf` fits: linear scores of a text's n-grams, which give classes, a number or tags."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Likeliest
from dataeff_core.data import stream
from dataeff_tables.number_labels import around, error_bound
from dataeff_texts.ngrams import Counts, Vocabulary, count_ngrams

_SKETCH_LENGTH = 256
_KINDS = ("words", "characters")
"""The kinds of n-grams, in the order of `count_ngrams`."""


def tfidf_vectors(vocabularies: Sequence[Vocabulary], counts: Sequence[Counts]) -> Any:
    """Return sparse rows of unit length, in which words and characters weigh the same."""
    from scipy.sparse import hstack

    parts = [vocabulary.vectors(each) for vocabulary, each in zip(vocabularies, counts, strict=True)]
    return hstack(parts, format="csr") / np.sqrt(len(parts))


@attrs.frozen(eq=False)
class NgramScores:
    """`weights` (columns, scores) are for the `columns` that occur in the labelled texts."""

    vocabularies: Sequence[Vocabulary]
    columns: Array
    weights: Array
    biases: Array

    def scores(self, texts: Array) -> Array:
        vectors = tfidf_vectors(self.vocabularies, count_ngrams(list(texts)))
        return np.asarray(vectors[:, self.columns] @ self.weights + self.biases)

    def features(self, texts: Array) -> Array:
        """Return a dense sketch that keeps cosines: each n-gram is added to one place, with a random sign."""
        from scipy.sparse import csr_array

        vectors = tfidf_vectors(self.vocabularies, count_ngrams(list(texts)))
        width, random = vectors.shape[1], stream("tfidf sketch")
        places = np.arange(width), random.randint(_SKETCH_LENGTH, size=width)
        sketch = csr_array((random.choice([-1, 1], width), places), (width, _SKETCH_LENGTH))
        return np.asarray((vectors @ sketch).toarray(), np.float32)

    def state(self) -> dict[str, Array]:
        """Return the model without the n-grams that only the pool has."""
        state = {"biases": self.biases}
        weights = []
        start = 0
        for kind, vocabulary in zip(_KINDS, self.vocabularies, strict=True):
            stop = start + len(vocabulary.keys)
            rows = np.flatnonzero((start <= self.columns) & (self.columns < stop))
            # In the order of the hashes, since the alphabet's would tell of the texts.
            rows = rows[vocabulary.keys[self.columns[rows] - start].argsort()]
            narrowed = vocabulary.narrowed_to(self.columns[rows] - start)
            state[f"{kind}_keys"] = narrowed.keys
            state[f"{kind}_idf"] = narrowed.idf
            state[f"{kind}_other_idf"] = np.array(narrowed.other_idf)
            weights.append(self.weights[rows])
            start = stop
        return state | {"weights": np.concatenate(weights, dtype=np.float32)}


@attrs.frozen(eq=False)
class ClassModel(NgramScores, Likeliest):
    """The scores are the classes' logits."""

    def probabilities(self, texts: Array) -> Array:
        from scipy.special import softmax

        return np.asarray(softmax(self.scores(texts), axis=1))


@attrs.frozen(eq=False)
class NumberModel(NgramScores):
    """The one score is the number."""

    errors: Array
    """The sizes of the labels' left-out errors."""

    def predict(self, texts: Array) -> Array:
        return self.scores(texts)[:, 0]

    def intervals(self, texts: Array, level: float) -> Array:
        return around(self.predict(texts), error_bound(self.errors, level))

    def state(self) -> dict[str, Array]:
        return super().state() | {"errors": self.errors}


@attrs.frozen(eq=False)
class TagsModel(NgramScores):
    """The scores are the tags' log odds."""

    threshold: float = attrs.field(converter=float)
    """The probability from which a tag is given."""

    def probabilities(self, texts: Array) -> Array:
        from scipy.special import expit

        return np.asarray(expit(self.scores(texts)))

    def predict(self, texts: Array) -> Array:
        return self.probabilities(texts) >= self.threshold

    def state(self) -> dict[str, Array]:
        return super().state() | {"threshold": np.array(self.threshold)}


TfidfModel = ClassModel | NumberModel | TagsModel


def restore(state: Mapping[str, Array]) -> TfidfModel:
    """Return the model of which this is the `state()`."""
    vocabularies = [
        Vocabulary(state[f"{kind}_keys"], state[f"{kind}_idf"], state[f"{kind}_other_idf"]) for kind in _KINDS
    ]
    linear = vocabularies, np.arange(len(state["weights"])), state["weights"], state["biases"]
    if "errors" in state:
        return NumberModel(*linear, errors=state["errors"])
    if "threshold" in state:
        return TagsModel(*linear, threshold=state["threshold"])
    return ClassModel(*linear)
