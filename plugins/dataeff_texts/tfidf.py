"""Word and character n-grams under a linear classifier: the baseline for texts, with no pre-training."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import gt

from dataeff_core import Array, Likeliest, Task
from dataeff_core.data import stream
from dataeff_core.frozen import once_per_pool
from dataeff_texts.ngrams import Counts, Vocabulary, count_ngrams

_MOST_POOL_TEXTS = 20_000
_TOPICS, _SKETCH_LENGTH = 100, 256
_SHARPNESS = 2.5
"""Times the log of the number of classes, it turns the margins into probabilities."""
_KINDS = ("words", "characters")
"""The kinds of n-grams, in the order of `count_ngrams`."""


def _vectors(vocabularies: Sequence[Vocabulary], counts: Sequence[Counts]) -> Any:
    """Return sparse rows of unit length, in which words and characters weigh the same."""
    from scipy.sparse import hstack

    parts = [vocabulary.vectors(each) for vocabulary, each in zip(vocabularies, counts, strict=True)]
    return hstack(parts, format="csr") / np.sqrt(len(parts))


def _topics(pool: Array) -> dict[str, Array]:
    """Return the pool's latent semantic analysis (Deerwester et al., 1990), at unit length."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    counts = count_ngrams(list(pool))
    vectors = _vectors([Vocabulary.of(each) for each in counts], counts)
    left, strengths, _ = randomized_svd(vectors, min(_TOPICS, *vectors.shape), n_iter=3, random_state=0)
    return {"topics": normalize(left * strengths).astype(np.float32)}


@attrs.frozen(eq=False)
class NgramModel(Likeliest):
    """`weights` (columns, classes) are for the `columns` that occur in the labelled texts."""

    vocabularies: Sequence[Vocabulary]
    columns: Array
    weights: Array
    biases: Array

    def probabilities(self, texts: Array) -> Array:
        from scipy.special import softmax

        vectors = _vectors(self.vocabularies, count_ngrams(list(texts)))
        return np.asarray(softmax(vectors[:, self.columns] @ self.weights + self.biases, axis=1))

    def features(self, texts: Array) -> Array:
        """Return a dense sketch that keeps cosines: each n-gram is added to one place, with a random sign."""
        from scipy.sparse import csr_array

        vectors = _vectors(self.vocabularies, count_ngrams(list(texts)))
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


@attrs.frozen
class Tfidf:
    """TF-IDF of word and character n-grams, under a linear support vector machine with the cost `c`.

    Where there is an unlabelled pool, the vocabulary and its frequencies are also learnt from that.
    """

    paper: ClassVar[str] = "Manning, Raghavan and Schütze (2008), Introduction to Information Retrieval"
    inputs: ClassVar[tuple[str, ...]] = ("texts",)
    uses_unlabelled: ClassVar[bool] = True

    c: float = attrs.field(default=1.0, validator=gt(0))

    def fit(self, task: Task) -> NgramModel:
        from sklearn.svm import LinearSVC

        pool = () if task.unlabelled is None else task.unlabelled[:_MOST_POOL_TEXTS]
        # The last text keeps the vocabulary from being empty.
        texts = [*dict.fromkeys([*task.train.items, *pool]), "_"]
        counts = count_ngrams(texts)
        vocabularies = [Vocabulary.of(each) for each in counts]
        row_of = {text: row for row, text in enumerate(texts)}
        rows = [row_of[text] for text in task.train.items]
        vectors = _vectors(vocabularies, [Counts(each.matrix[rows], each.keys) for each in counts])

        seen = np.unique(task.train.labels)
        columns = np.flatnonzero(np.bincount(vectors.indices))
        weights, biases = np.zeros((len(columns), task.n_classes)), np.full(task.n_classes, -np.inf)
        biases[seen] = 0
        if len(seen) > 1 and len(columns):
            svm = LinearSVC(C=self.c, class_weight="balanced", random_state=task.seed)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The number of unique classes")  # one per class is meant
                svm.fit(vectors[:, columns], task.train.labels)
            # Of two classes, only the second has a margin.
            factors = _SHARPNESS * np.log(len(seen)) * (np.array([-1, 1]) if len(seen) == 2 else 1)
            weights[:, seen], biases[seen] = svm.coef_.T * factors, svm.intercept_ * factors
        return NgramModel(vocabularies, columns, weights, biases)

    @staticmethod
    def restore(state: Mapping[str, Array]) -> NgramModel:
        vocabularies = [
            Vocabulary(state[f"{kind}_keys"], state[f"{kind}_idf"], state[f"{kind}_other_idf"])
            for kind in _KINDS
        ]
        return NgramModel(vocabularies, np.arange(len(state["weights"])), state["weights"], state["biases"])

    def pool_features(self, pool: Array, n_classes: int, device: str) -> Array:
        return once_per_pool(_topics, pool)["topics"]
