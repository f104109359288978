"""Word and character n-grams under a linear classifier: the baseline for texts, with no pre-training."""

import warnings
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import gt

from dataeff_core import Array, Likeliest, Task
from dataeff_core.data import stream
from dataeff_core.frozen import once_per_pool

_LARGEST_VOCABULARY = 200_000
_MOST_POOL_TEXTS = 20_000
_TOPICS, _SKETCH_LENGTH = 100, 256
_SHARPNESS = 2.5
"""Times the log of the number of classes, it turns the margins into probabilities."""


def _fit_vectorizer(texts: list[str]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    shared = {"sublinear_tf": True, "max_features": _LARGEST_VOCABULARY}
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **shared)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared)
    return make_union(words, characters).fit([*texts, "_"])  # the vocabulary must not be empty


def _vectors(vectorizer: Any, texts: Array) -> Any:
    """Return sparse rows of unit length, in which words and characters weigh the same."""
    return vectorizer.transform(list(texts)).tocsr() / np.sqrt(2)


def _topics(pool: Array) -> dict[str, Array]:
    """Return the pool's latent semantic analysis (Deerwester et al., 1990), at unit length."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    vectors = _vectors(_fit_vectorizer(list(pool[:_MOST_POOL_TEXTS])), pool)
    left, strengths, _ = randomized_svd(vectors, min(_TOPICS, *vectors.shape), n_iter=3, random_state=0)
    return {"topics": normalize(left * strengths).astype(np.float32)}


@attrs.frozen(eq=False)
class NgramModel(Likeliest):
    """`weights` (columns, classes) are for the `columns` that occur in the labelled texts."""

    vectorizer: Any
    columns: Array
    weights: Array
    biases: Array

    def probabilities(self, texts: Array) -> Array:
        from scipy.special import softmax

        return np.asarray(
            softmax(_vectors(self.vectorizer, texts)[:, self.columns] @ self.weights + self.biases, axis=1)
        )

    def features(self, texts: Array) -> Array:
        """Return a dense sketch that keeps cosines: each n-gram is added to one place, with a random sign."""
        from scipy.sparse import csr_array

        vectors = _vectors(self.vectorizer, texts)
        width, random = vectors.shape[1], stream("tfidf sketch")
        places = np.arange(width), random.randint(_SKETCH_LENGTH, size=width)
        sketch = csr_array((random.choice([-1, 1], width), places), (width, _SKETCH_LENGTH))
        return np.asarray((vectors @ sketch).toarray(), np.float32)


@attrs.frozen
class Tfidf:
    """TF-IDF of word and character n-grams, under a linear support vector machine with the cost `c`.

    Where there is an unlabelled pool, the vocabulary and its frequencies are also learnt from that.
    """

    inputs: ClassVar[tuple[str, ...]] = ("texts",)
    uses_unlabelled: ClassVar[bool] = True

    c: float = attrs.field(default=1.0, validator=gt(0))

    def fit(self, task: Task) -> NgramModel:
        from sklearn.svm import LinearSVC

        pool = () if task.unlabelled is None else task.unlabelled[:_MOST_POOL_TEXTS]
        vectorizer = _fit_vectorizer(list(dict.fromkeys([*task.train.items, *pool])))
        vectors, seen = _vectors(vectorizer, task.train.items), np.unique(task.train.labels)
        columns = np.unique(vectors.indices)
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
        return NgramModel(vectorizer, columns, weights, biases)

    def pool_features(self, pool: Array, n_classes: int, device: str) -> Array:
        return once_per_pool(_topics, pool)["topics"]
