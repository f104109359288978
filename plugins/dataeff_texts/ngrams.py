"""TF-IDF of word and character n-grams. It knows each n-gram by a hash, and so holds no text."""

import hashlib
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array

_LARGEST_VOCABULARY = 200_000


@attrs.frozen(eq=False)
class Counts:
    """How often each of some n-grams occurs in each of some texts."""

    matrix: Any
    """Sparse, (texts, n-grams)."""
    keys: Array
    """The n-grams' hashes."""


def count_ngrams(texts: Sequence[str]) -> tuple[Counts, Counts]:
    """Count the words with their pairs, and the runs of 2 to 5 characters within words."""
    from sklearn.feature_extraction.text import CountVectorizer

    padded = [*texts, "_"]  # a vocabulary must not be empty
    words = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", dtype=float)
    word_counts = words.fit_transform(padded)
    # Each distinct word is cut into runs only once, which saves most of the work.
    chunks = CountVectorizer(token_pattern=r"\S+", dtype=float)
    chunk_counts = chunks.fit_transform(padded)
    runs = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), lowercase=False, dtype=float)
    run_counts = chunk_counts @ runs.fit_transform(chunks.get_feature_names_out())
    return (
        Counts(word_counts[:-1], _hashes(words.get_feature_names_out())),
        Counts(run_counts[:-1], _hashes(runs.get_feature_names_out())),
    )


def _hashes(ngrams: Array) -> Array:
    digests = (hashlib.blake2b(ngram.encode(errors="surrogatepass"), digest_size=8) for ngram in ngrams)
    return np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8")


@attrs.frozen(eq=False)
class Vocabulary:
    """Some n-grams with their inverse document frequencies. Saved models rely on what it computes."""

    keys: Array
    idf: Array
    other_idf: float = attrs.field(default=0.0, converter=float)
    """That of any other n-gram, which only adds to a vector's length."""

    @classmethod
    def of(cls, counts: Counts) -> "Vocabulary":
        """Take the most frequent n-grams, with scikit-learn's smoothed frequencies."""
        totals = np.asarray(counts.matrix.sum(0)).ravel()
        kept = np.sort(np.argsort(-totals)[:_LARGEST_VOCABULARY])
        documents = np.bincount(counts.matrix.indices, minlength=len(totals))[kept]
        return cls(counts.keys[kept], np.log((1 + counts.matrix.shape[0]) / (1 + documents)) + 1)

    def vectors(self, counts: Counts) -> Any:
        """Return the sparse rows of (1 + log count) · idf, divided by their lengths."""
        from scipy.sparse import csr_array
        from sklearn.preprocessing import normalize

        _, theirs, ours = np.intersect1d(counts.keys, self.keys, assume_unique=True, return_indices=True)
        idf = np.full(len(counts.keys), self.other_idf)
        idf[theirs] = self.idf[ours]
        weighted = csr_array(counts.matrix, copy=True)
        weighted.data = (1 + np.log(weighted.data)) * idf[weighted.indices]
        places = theirs.astype(np.int32), ours.astype(np.int32)  # liblinear takes no wider indices
        reordering = csr_array((np.ones(len(ours)), places), (len(counts.keys), len(self.keys)))
        return normalize(weighted) @ reordering

    def narrowed_to(self, columns: Array) -> "Vocabulary":
        """Return the vocabulary of these columns, in which a new text's length stays about the same."""
        others = np.delete(self.idf, columns)
        if not len(others):
            return Vocabulary(self.keys[columns], self.idf[columns], self.other_idf)
        documents = np.rint(2 * np.exp(self.idf.max() - others) - 1)
        # N-grams of one document stand for those that only a new text has, which add nothing to its length.
        mean_square = np.average(np.where(documents > 1, others, 0) ** 2, weights=documents)
        return Vocabulary(self.keys[columns], self.idf[columns], np.sqrt(mean_square))
