"""Word and character n-grams under a linear model: the baseline for texts, with no pre-training."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import gt

from dataeff_core import Array, Task
from dataeff_core.frozen import once_per_pool
from dataeff_tables.number_labels import tamed
from dataeff_tags.calibration import best_threshold, calibrate
from dataeff_tags.ridge import RidgeFit, centre_count, fit_ridges
from dataeff_texts.ngrams import Counts, Vocabulary, count_ngrams
from dataeff_texts.tfidf_models import ClassModel, NumberModel, TagsModel, TfidfModel, restore, tfidf_vectors

_MOST_POOL_TEXTS = 20_000
_TOPICS = 100
_SHARPNESS = 2.5
"""Times the log of the number of classes, it turns the margins into probabilities."""
_PENALTIES = np.array([0.1, 0.3, 1, 3, 10, 100])
"""Those that ridge regression chooses from, where the cost is 1."""


def _topics(pool: Array) -> dict[str, Array]:
    """Return the pool's latent semantic analysis (Deerwester et al., 1990), at unit length."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    counts = count_ngrams(list(pool))
    vectors = tfidf_vectors([Vocabulary.of(each) for each in counts], counts)
    left, strengths, _ = randomized_svd(vectors, min(_TOPICS, *vectors.shape), n_iter=3, random_state=0)
    return {"topics": normalize(left * strengths).astype(np.float32)}


def _fit_classes(task: Task, vocabularies: Sequence[Vocabulary], vectors: Any, cost: float) -> ClassModel:
    from sklearn.svm import LinearSVC

    seen = np.unique(task.train.labels)
    columns = np.flatnonzero(np.bincount(vectors.indices))
    weights, biases = np.zeros((len(columns), task.n_classes)), np.full(task.n_classes, -np.inf)
    biases[seen] = 0
    if len(seen) > 1 and len(columns):
        svm = LinearSVC(C=cost, class_weight="balanced", random_state=task.seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # one per class is meant
            svm.fit(vectors[:, columns], task.train.labels)
        # Of two classes, only the second has a margin.
        factors = _SHARPNESS * np.log(len(seen)) * (np.array([-1, 1]) if len(seen) == 2 else 1)
        weights[:, seen], biases[seen] = svm.coef_.T * factors, svm.intercept_ * factors
    return ClassModel(vocabularies, columns, weights, biases)


def _fit_number(task: Task, vocabularies: Sequence[Vocabulary], vectors: Any, cost: float) -> NumberModel:
    order = np.random.RandomState(task.seed).permutation(len(task.train))
    numbers = tamed(task.train.labels[order])[:, None]
    mean = numbers.mean()
    deviations = numbers - mean
    centres, fits = _ridges(vectors[order], deviations, _PENALTIES / cost)
    errors = [np.abs(fit.left_out - deviations[-len(fit.left_out) :])[:, 0] for fit in fits]
    best = int(np.argmin(np.hypot.reduce(errors, axis=1)))
    columns, weights, biases = _linear_map(centres, fits[best].dual_weights)
    return NumberModel(vocabularies, columns, weights, biases + mean, errors=errors[best])


def _fit_tags(task: Task, vocabularies: Sequence[Vocabulary], vectors: Any, cost: float) -> TagsModel:
    from scipy.special import expit

    order = np.random.RandomState(task.seed).permutation(len(task.train))
    tags = task.train.labels[order]
    centres, fits = _ridges(vectors[order], tags, _PENALTIES[[0, 2]] / cost)
    calibrations = [calibrate(tags, fit.left_out) for fit in fits]
    fit, calibration = min(zip(fits, calibrations, strict=True), key=lambda pair: pair[1].loss)
    columns, weights, biases = _linear_map(centres, fit.dual_weights * calibration.score_factors)
    threshold = best_threshold(expit(fit.left_out * calibration.score_factors + calibration.biases))
    return TagsModel(vocabularies, columns, weights, biases + calibration.biases, threshold=threshold)


def _ridges(vectors: Any, targets: Array, penalties: Array) -> tuple[Any, list[RidgeFit]]:
    """Return the centres, and a fit for each penalty. The kernel is linear, and its 1 gives the bias."""
    centres = vectors[: centre_count(len(targets))]

    def kernel(rows: slice) -> Array:
        return np.asarray((vectors[rows] @ centres.T).toarray() + 1)

    return centres, fit_ridges(kernel, targets, n_centres=centres.shape[0], penalties=penalties.tolist())


def _linear_map(centres: Any, dual_weights: Array) -> tuple[Array, Array, Array]:
    """Return the columns that the centres have, the weights on those, and the biases."""
    columns = np.flatnonzero(np.bincount(centres.indices))
    return columns, centres[:, columns].T @ dual_weights, dual_weights.sum(0)


_FITS: Mapping[str, Callable[[Task, Sequence[Vocabulary], Any, float], TfidfModel]] = {
    "class": _fit_classes,
    "number": _fit_number,
    "tags": _fit_tags,
}


@attrs.frozen
class Tfidf:
    """Learns from which words and runs of characters a text has, and needs no download.

    Their TF-IDF vectors go to a linear support vector machine, or for numbers and tags to a ridge regression.
    `c` is the cost of an error. The vocabulary and its frequencies are also learnt from the pool.
    """

    title: ClassVar[str] = "TF-IDF"
    paper: ClassVar[str] = "Manning, Raghavan and Schütze (2008), Introduction to Information Retrieval"
    inputs: ClassVar[tuple[str, ...]] = ("texts",)
    targets: ClassVar[tuple[str, ...]] = tuple(_FITS)
    uses_unlabelled: ClassVar[bool] = True

    c: float = attrs.field(default=1.0, validator=gt(0))

    restore = staticmethod(restore)

    def fit(self, task: Task) -> TfidfModel:
        pool = () if task.unlabelled is None else task.unlabelled[:_MOST_POOL_TEXTS]
        # The last text keeps the vocabulary from being empty.
        texts = [*dict.fromkeys([*task.train.items, *pool]), "_"]
        counts = count_ngrams(texts)
        vocabularies = [Vocabulary.of(each) for each in counts]
        row_of = {text: row for row, text in enumerate(texts)}
        rows = [row_of[text] for text in task.train.items]
        vectors = tfidf_vectors(vocabularies, [Counts(each.matrix[rows], each.keys) for each in counts])
        return _FITS[task.target](task, vocabularies, vectors, self.c)

    def pool_features(self, pool: Array, n_classes: int, device: str) -> Array:
        return once_per_pool(_topics, pool)["topics"]
