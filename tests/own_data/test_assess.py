"""`assess` tells one story, spends its time on the hopeful, and the defaults suit the data."""

import re

import attrs
import numpy as np
import pytest
from conftest import Spy
from test_own_loop import Copier, blobs

import dataeff_core as dataeff
from dataeff_core import InputError, as_data
from dataeff_own_data.applying.language import are_english
from dataeff_own_data.applying.recommended import has_names, recommended


def assess(data, learners, **options):
    return dataeff.run("assess", datasets={"mine": data}, learners=learners, quiet=True, **options)


@attrs.frozen
class Stubborn(Copier):
    def predict(self, images):
        return np.zeros(len(images), int)


def marked_images(count):
    images, labels = np.random.RandomState(0).rand(count, 4, 4), np.arange(count) % 2
    images[:, 0, 0] = labels
    return as_data(images, labels)


@pytest.mark.parametrize("seed", range(3))
def test_the_headline_is_the_mean_of_the_recalls_beneath_it(seed):
    text = assess(as_data(*blobs(30, 30, 0.4)), "nearest-neighbour", repeats=1, seed=seed).conclusion
    recalls = [int(right) / int(count) for right, count in re.findall(r"recall \((\d+) of (\d+)\)", text)]
    assert f"new data: {(sum(recalls) + 3 - len(recalls)) / 3:.1%}" in text and "guessing" not in text


def test_a_learner_that_only_guesses_is_called_so():
    assert "It is no better than guessing, which scores 50.0%" in str(
        assess(marked_images(20), {"s": Stubborn})
    )


def test_a_hopeless_learner_gets_one_trial_and_is_no_tie():
    x, labels = blobs(30, 30, 0.1)
    data, learners = as_data(x, labels), ["nearest-mean", "sparse-logistic(penalty=1000)"]
    result = assess(data, learners)
    names = [record["learner"]["name"] for record in result.records]
    assert (names.count("nearest-mean"), names.count("sparse-logistic"), result.trained) == (12, 1, 13)
    assert "ahead of all others" in result.conclusion
    assert re.search(r"66.7  sparse-logistic.*, dropped after one trial", result.conclusion)
    again = assess(data, learners)
    assert (again.trained, again.conclusion) == (0, result.conclusion)
    assert "sparse-logistic" in str(again.leaderboard())


def test_a_learner_far_behind_is_no_tie_even_if_no_test_can_tell():
    text = assess(marked_images(4), {"copier": Copier, "stubborn": Stubborn}, repeats=1).conclusion
    assert "cannot tell it from" not in text and "50.0  stubborn" in text


@pytest.mark.parametrize(("n_unlabelled", "n_pools"), [(600, 1), (20, 6)])
def test_no_tested_item_is_in_the_pool_and_a_large_pool_serves_all_folds(n_unlabelled, n_pools):
    spy = Spy()

    @attrs.frozen
    class PoolReader:
        inputs, uses_unlabelled = ("vectors",), True

        def fit(self, task):
            return spy.fit(task)

    x, labels = blobs(30 + n_unlabelled, 30)
    dataeff.fit(as_data(x, labels), PoolReader).held_out()
    assert len({task.unlabelled.tobytes() for task in spy.tasks}) == n_pools
    for task in spy.tasks[1:]:
        tested = set(x[:30, 0].astype(np.float32)) - set(task.train.items[:, 0])
        assert len(tested) == 6 and not tested & set(task.unlabelled[:, 0])


@pytest.mark.parametrize(("n_chosen", "n_seen"), [(20, 20), (3, 30)])
def test_the_selector_sees_no_random_label_once_it_has_its_own(n_chosen, n_seen):
    seen = []

    @attrs.frozen
    class Watcher:
        def choose(self, query):
            seen.append(len(query.labelled))
            return query.unlabelled[: query.count]

    chosen_by = np.where(np.arange(60) < n_chosen, "margin", "random")
    dataeff.suggest(as_data(*blobs(60, 30), chosen_by=chosen_by), "raw", Watcher, 6)
    assert seen == [n_seen]


@attrs.frozen
class Letters(dataeff.FrozenLearner):
    """Counts the letters of a text, or of a class's name."""

    inputs = ("texts",)

    def encode(self, texts, device):
        return np.array([[text.count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"] for text in texts])

    def encode_names(self, names, device):
        counts = self.encode(names, device)
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)


@attrs.frozen
class LettersUnderConsensus(Letters):
    head: str = "consensus"


def test_classes_without_a_label_are_enough_for_all_but_a_score():
    random, classes = np.random.RandomState(0), ["jazz", "opus"]
    texts = [
        f"{classes[n % 2]} {classes[n % 2]} {''.join(random.choice(list('bcdefg'), 6))}" for n in range(40)
    ]
    data, truth = as_data(texts, classes=classes), classes * 20
    assert [row["label"] for row in dataeff.predict(data, LettersUnderConsensus)] == truth
    dataeff.fit(data, LettersUnderConsensus, out="m.dataeff")
    loaded = dataeff.load_model("m.dataeff", learner=LettersUnderConsensus)
    assert [(row["label"], row["sure"]) for row in loaded.rows(texts[:1], precision=0.9)] == [("jazz", False)]
    assert all(
        row["guess"] == truth[row["item"] - 1] for row in dataeff.suggest(data, LettersUnderConsensus, n=4)
    )
    with pytest.raises(InputError, match="dataeff suggest -s random"):
        assess(data, "tfidf")
    with pytest.raises(InputError, match="tfidf needs labels"):
        dataeff.predict(data, "tfidf")


def test_guesses_train_and_count_in_no_score():
    x, labels = blobs(90, 90, 0.15)
    guessed = as_data(x, guesses=labels, classes=list("abc"))
    assert [row["label"] for row in dataeff.predict(guessed)] == labels
    model = dataeff.fit(as_data(x, blobs(90, 9)[1], guesses=labels))
    assert len(model.held_out().labels) == 9 and not any(row["sure"] for row in model.rows(precision=0.9))


@pytest.mark.parametrize(
    ("classes", "are_names"),
    [
        (["billing", "log in"], True),
        (["card_lost", "top_up"], True),
        (["猫", "狗"], True),
        (["0", "1"], False),
        (["A", "B"], False),
        (["no", "yes"], False),
        (["class_1", "class_2"], False),
        (["Group A", "Group B"], False),
        (["1.1", "Q2"], False),
    ],
)
def test_names_join_once_they_are_words(classes, are_names):
    info = as_data(["one text", "another"], classes).info()
    assert has_names(info) == are_names == ("names=True" in recommended(info)[0])


def test_texts_in_another_language_get_a_multilingual_model():
    assert are_english(["Where is the café?", "refund invoice", "USB-C cable 2m", "I will die of waiting"])
    for text in ("Wo ist mein Paket", "ขอบคุณมาก", "Où est mon colis", "paket saya tidak datang", "你好"):
        info = as_data([text, "Where is my parcel?"], [0, 1]).info()
        assert "multilingual" in recommended(info)[0]


def test_a_named_class_without_labels_asks_for_more():
    def named(count):
        labels = np.arange(count) % 2
        return as_data(labels[:, None] + np.arange(count)[:, None] / 1000, labels, classes=[0, 1, 2])

    with pytest.raises(InputError, match="No score can be estimated from 6 labels"):
        assess(named(6), "nearest-mean", repeats=1)
    text = assess(named(12), "nearest-mean", repeats=1).conclusion
    assert "worth it, since some classes have none, such as '2'. Until then" in text
