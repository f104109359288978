"""Times a fit of `tfidf` to 200 long texts, beside scikit-learn's vectorizers alone, in CPU seconds.

Usage: python benchmarks/long_texts.py     Each text is a run of AG News items of one class.
"""

import time

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from dataeff_core import Samples, Task
from dataeff_texts import AgNews, Tfidf

TEXTS, LENGTHS = 200, (7_500, 30_000)


def timed(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def vectorize(texts):
    shared = {"sublinear_tf": True, "max_features": 200_000}
    TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **shared).fit_transform(texts)
    TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared).fit_transform(texts)


if __name__ == "__main__":
    news, random = AgNews().load().train, np.random.default_rng(0)
    labels = np.arange(TEXTS) % 4
    whole = [" ".join(random.choice(news.items[news.labels == label], 200)) for label in labels]
    Tfidf().fit(Task(news.select(slice(20)), None, 4))  # loads the libraries
    for length in LENGTHS:
        texts = [text[:length] for text in whole]
        ours = timed(Tfidf().fit, Task(Samples(texts, labels), None, 4))
        peer = timed(vectorize, texts)
        print(f"{length:,} characters: {ours:.1f} s against {peer:.1f} s, {peer / ours:.1f}×", flush=True)
