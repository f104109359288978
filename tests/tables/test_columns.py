"""The encoder of whole rows."""

import sys
import zlib
from typing import ClassVar

import attrs
import numpy as np
import pandas as pd
import pytest
from conftest import shell

import dataeff_core as dataeff
from dataeff_core import FrozenLearner, Samples, Task, as_data
from dataeff_core.contract import Column
from dataeff_tables.column_weights import column_weights
from dataeff_tables.columns import Columns


@attrs.frozen
class Words(FrozenLearner):
    """Counts words in 64 bins."""

    inputs: ClassVar = ("texts",)
    keeps_features = False

    def encode(self, texts, device):
        bins = ([zlib.crc32(word.encode()) % 64 for word in text.split()] for text in texts)
        return np.array([np.bincount(each, minlength=64) for each in bins], float)


def fitted_encoding(vectors):
    return Columns().fit_encoding(Task(Samples(vectors, np.zeros(len(vectors), int)), None, 1))


def test_numbers_are_scaled_by_the_formula_and_flags_stay():
    random = np.random.RandomState(0)
    vectors = np.c_[random.randn(200) * 5 + 40, random.randint(2, size=200)]
    z = (vectors[:, 0] - np.median(vectors[:, 0])) / np.sort(vectors[:, 0])[2:-2].std()
    expected = np.c_[z / np.sqrt(1 + (z / 3) ** 2), vectors[:, 1]]
    assert np.allclose(fitted_encoding(vectors).features(vectors), expected, atol=1e-5)


@pytest.mark.parametrize(("count", "n_wild"), [(8, 1), (30, 1), (100, 5)])
def test_wild_cells_leave_the_other_rows_apart(count, n_wild):
    vectors = np.r_[np.linspace(1, 40, count - n_wild), [999_999] * n_wild][:, None]
    features = fitted_encoding(vectors).features(vectors)
    assert np.ptp(features[:-n_wild]) > 0.4 and abs(features).max() <= 3


def tickets(count=150):
    random = np.random.RandomState(0)
    topics = random.randint(3, size=count)
    words = [["invoice", "refund", "charge"], ["parcel", "courier", "box"], ["password", "login", "reset"]]
    texts = [f"my {' '.join(random.choice(words[t], 2))} case{n}" for n, t in enumerate(topics)]
    noise = pd.DataFrame(random.randn(count, 15)).add_prefix("noise ")
    return noise.assign(text=texts, amount=random.rand(count)), topics


def accuracy(frame, truth, n_labels):
    labels = [int(label) if row < n_labels else None for row, label in enumerate(truth)]
    return np.mean(dataeff.fit(as_data(frame, labels), "columns").predict() == truth[n_labels:])


@pytest.fixture(autouse=True)
def _words(monkeypatch):
    monkeypatch.setattr("dataeff_tables.columns.Columns.text_encoder", Words())


def test_idle_columns_do_not_dilute_a_text_and_a_column_that_decides_counts():
    frame, topics = tickets()
    assert accuracy(frame, topics, 18) > 0.9
    assert accuracy(frame, (frame["amount"] > 0.5).to_numpy(int), 40) > 0.85
    assert accuracy(frame, ((topics == 0) | (frame["amount"] > 0.7)).to_numpy(int), 70) > 0.85


def test_a_head_is_told_each_columns_name_and_kind():
    frame, topics = tickets(20)
    frame = frame[["text", "amount"]].assign(soil=["clay", "sand"] * 10)
    task = dataeff.fit(as_data(frame, topics), "columns").model.task
    assert task.columns == (("amount", "number"), *[("soil", "category")] * 2, *[("text", "text")] * 64)
    assert task.train.items.shape[1] == 67


def test_a_saved_model_and_other_learners_take_rows_with_texts():
    frame, topics = tickets(40)
    data = as_data(frame, topics)
    model = dataeff.fit(data, "columns", out="m.dataeff")
    assert np.allclose(
        dataeff.load_model("m.dataeff").probabilities(frame), model.probabilities(frame), atol=1e-4
    )
    for other, part in (("raw", frame.drop(columns="text")), ("tfidf", frame[["text"]])):
        alone = dataeff.fit(as_data(part, topics), other).predict(part)
        assert np.array_equal(dataeff.fit(data, other).predict(frame), alone)
    result = dataeff.run(
        datasets={"rows": data}, learners=["raw", "tfidf"], protocols="cv-curve(sizes=9, folds=2)", quiet=True
    )
    assert not result.failed and len({record["draw"] for record in result.records}) == 1


@pytest.mark.slow
def test_a_table_without_texts_needs_no_torch():
    code = """if True:
        import sys, pandas, dataeff_core as dataeff
        frame = pandas.DataFrame({"x": [0.5, 9.5, 1.5, 8.5], "y": ["a", "b", None, None]})
        print(*dataeff.fit(dataeff.as_data(frame, "y"), "columns").predict(), "torch" in sys.modules)"""
    assert shell(sys.executable, "-c", code).stdout.split() == ["a", "b", "False"]


@pytest.mark.parametrize("target", ["number", "tags"])
def test_numbers_and_tags_weigh_the_columns_too(target):
    random = np.random.RandomState(0)
    features = np.c_[random.randn(60, 5), random.randn(60, 8) / np.sqrt(8)]
    sources = [*(Column(name, "number") for name in "abcde"), *[Column("note", "text")] * 8]
    labels = {
        "number": np.r_[1e9, 500 + features[1:, 2]],  # one is wild
        "tags": features[:, [2, 2, 0]] > [0, 0.5, 9],  # one never occurs
    }
    weights = column_weights(features, Samples(features, labels[target]), sources, features.var(0))
    assert weights[2] >= 2 * np.delete(weights, 2).max()
