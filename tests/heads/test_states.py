"""Fitted models as plain arrays."""

import io

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfVectorizer

from dataeff_core import Samples, Task
from dataeff_heads import Consensus, Kernel, Probe, ProKeR
from dataeff_tables import Forest
from dataeff_texts import Tfidf, ngrams

RANDOM = np.random.RandomState(0)
CENTRES = np.float32(RANDOM.randn(4, 40) / 2)
LABELS = np.array([0, 1, 3])[np.arange(900) % 3]
FEATURES = np.float32(CENTRES[LABELS] + RANDOM.randn(900, 40))
NEW = FEATURES[600:]
UNEVEN = np.r_[0:300:3, 1:60:3, 2:30:3]
WORDS = ["Refund", "refunds", "parcel,", "lost", "a", "配達は", "😡", "İstanbul", "late!", "\t"]


def fit(head, rows=slice(12), pool=600):
    names = CENTRES if isinstance(head, ProKeR) else None
    train = Samples(FEATURES[rows], LABELS[rows])
    return head.fit(Task(train, None, 4, unlabelled=FEATURES[:pool], class_features=names))


def through_a_file(learner, model):
    np.savez(file := io.BytesIO(), allow_pickle=False, **model.state())
    return learner.restore(dict(np.load(io.BytesIO(file.getvalue()))))


def texts(count, seed):
    random = np.random.RandomState(seed)
    return np.array([" ".join(random.choice(WORDS, 5)) + f" n{seed}x{n}" for n in range(count)], object)


@pytest.mark.parametrize("head", [Probe(), Kernel(), ProKeR(), Forest(trees=5)], ids=repr)
def test_a_restored_head_gives_the_same_answers(head):
    model = fit(head)
    assert np.array_equal(through_a_file(head, model).probabilities(NEW), model.probabilities(NEW))


@pytest.mark.parametrize("rows", [slice(3), slice(30), UNEVEN], ids=["one each", "ten each", "uneven"])
def test_consensus_answers_nearly_the_same_without_its_pool(rows):
    model = fit(Consensus(), rows)
    found = through_a_file(Consensus(), model).probabilities(NEW)
    assert np.abs(found - model.probabilities(NEW)).mean() < 0.01
    assert not found[:, 2].any()


def test_the_state_of_consensus_does_not_grow_with_the_pool():
    small, large = (fit(Consensus(), pool=size).state() for size in (30, 600))
    assert {name: array.shape for name, array in small.items()} == {n: a.shape for n, a in large.items()}
    assert len(large["labelled"]) == 12


def test_what_the_saved_arrays_of_a_head_mean_never_changes():
    random = np.random.RandomState(1)
    shapes = {"centre": (40,), "weights": (41, 3), "biases": (3,), "dual_weights": (5, 3)}
    state = {name: random.randn(*shape) for name, shape in shapes.items()}
    state |= {"labelled": random.randn(5, 41) / 7, "feature_weights": random.randn(40, 3) / 9}
    state |= {"normalizes": np.array(True), "lift": np.array(2.0), "sharpness": np.array(3.0)}
    points = np.c_[NEW / np.linalg.norm(NEW, axis=1)[:, None] - state["centre"], np.full(len(NEW), 2)]
    points /= np.linalg.norm(points, axis=1)[:, None]
    logits = points @ state["weights"] + NEW @ state["feature_weights"] + state["biases"]
    logits += np.exp(3 * (points @ state["labelled"].T - 1)) @ state["dual_weights"]
    np.testing.assert_allclose(Consensus.restore(state).probabilities(NEW), softmax(logits, 1), atol=1e-6)


@pytest.mark.parametrize("room", [1, 10**9], ids=["one tree at a time", "all at once"])
def test_the_forest_votes_as_scikit_learns(monkeypatch, room):
    monkeypatch.setattr("dataeff_tables.forest._BYTES_PER_BATCH", room)
    monkeypatch.setattr("dataeff_tables.trees._PATHS_PER_BATCH", 500)
    rows = np.sign(FEATURES[:, :4])  # equal rows of unequal classes make mixed leaves
    peer = ExtraTreesClassifier(7, max_features=2, class_weight="balanced", random_state=3)
    expected = (7 * peer.fit(rows[UNEVEN], LABELS[UNEVEN]).predict_proba(rows) + 1 / 4) / 8
    model = Forest(trees=7).fit(Task(Samples(rows[UNEVEN], LABELS[UNEVEN]), None, 4, seed=3))
    np.testing.assert_allclose(model.probabilities(rows)[:, [0, 1, 3]], expected)


def test_a_forest_that_runs_in_a_circle_is_refused():
    state = fit(Forest(trees=1)).state()
    with pytest.raises(ValueError, match="comes after its child"):
        Forest.restore(state | {"children": 0 * state["children"]})


@pytest.mark.parametrize("largest", [30, 10_000])
def test_the_ngrams_are_scikit_learns(monkeypatch, largest):
    monkeypatch.setattr(ngrams, "_LARGEST_VOCABULARY", largest)
    known, new = [*texts(30, 0), "_"], texts(10, 1)
    settings = [
        {"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"},
        {"ngram_range": (2, 5), "analyzer": "char_wb"},
    ]
    for setting, counts, new_counts in zip(settings, *map(ngrams.count_ngrams, (known, new)), strict=True):
        expected = (
            TfidfVectorizer(sublinear_tf=True, max_features=largest, **setting).fit(known).transform(new)
        )
        found = ngrams.Vocabulary.of(counts).vectors(new_counts)
        np.testing.assert_allclose(found.toarray(), expected.toarray())


def test_the_hash_of_an_ngram_never_changes():
    words, _ = ngrams.count_ngrams(["Refund"])
    assert words.keys[1] == 15685397089556917362


def test_the_state_of_tfidf_has_only_the_ngrams_of_the_labelled_texts():
    train, new = Samples(texts(6, 0), LABELS[:6]), texts(20, 2)
    labelled_words, _ = ngrams.count_ngrams(train.items)
    for pool, tolerance in ((None, 1e-6), (texts(200, 1), 0.05)):
        model = Tfidf().fit(Task(train, None, 4, unlabelled=pool))
        restored = through_a_file(Tfidf(), model)
        assert set(model.state()["words_keys"]) == set(
            labelled_words.keys[np.unique(labelled_words.matrix.indices)]
        )
        assert np.abs(restored.probabilities(new) - model.probabilities(new)).mean() < tolerance
        assert restored.features(new).shape == model.features(new).shape
