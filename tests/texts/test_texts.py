"""The bundled sets of texts, and `tfidf`."""

import re
from pathlib import Path

import made_up
import numpy as np
import pytest
from hypothesis import given, strategies as st

from dataeff_core import Bench, InputError, Samples, Task
from dataeff_texts import AgNews, Banking77, Clinc150, MtebLogistic, Sst2, Tfidf, Trec

DATASETS = [AgNews(), Banking77(), Clinc150(), Sst2(), Trec()]


@pytest.mark.parametrize(
    ("dataset", "n_test"), list(zip(DATASETS, [1520, 3080, 4500, 1821, 500], strict=True)), ids=repr
)
def test_a_set_is_as_described_and_no_test_text_is_in_its_pool(real_data, dataset, n_test):
    data = dataset.load()
    assert dataset.describe() == data.info() and len(data.test) == n_test
    pool, test = (
        {re.sub("[^a-z0-9]", "", text.lower()) for text in s.items} for s in (data.train, data.test)
    )
    assert not pool & test
    assert len(set(data.train.labels[: 10 * len(data.classes)])) > 0.8 * len(data.classes)


@pytest.mark.parametrize(
    ("dataset", "classes"),
    [
        (AgNews(), ["world", "sports", "business", "science and technology"]),
        (Banking77(), ["card arrival", "top up"]),
        (Clinc150(), ["card arrival", "top up"]),
        (Sst2(), ["negative", "positive"]),
        (Trec(), ["person", "location", "number"]),
    ],
)
def test_texts_keep_their_letters_and_their_classes(dataset, classes):
    assert dataset.describe().inputs == "texts" and not Path("data").exists()
    made_up.write_texts()
    data = dataset.load()
    assert (len(data.train), len(data.test)) == ((32, 8) if dataset == AgNews() else (24, 12))
    for split in (data.train, data.test):
        assert [data.classes[n] for n in split.labels] == [classes[int(text[-1])] for text in split.items]
        assert all(re.match(r"(It's news\. )?Café \d+, of", text) for text in split.items)


def test_requests_out_of_scope_have_a_label_of_their_own():
    made_up.write_texts()
    data = Clinc150().load()
    assert data.extras["out_of_scope"].labels.tolist() == [len(data.classes)] * 3


@pytest.mark.parametrize("content", ["", 'text,category\n"cut off in a quo'])
def test_a_damaged_file_is_named(content):
    made_up.write_texts()
    Path("data/banking77/test.csv").write_text(content)
    with pytest.raises(InputError, match=r"test\.csv is truncated or damaged"):
        Banking77().load()


def test_tfidf_learns_from_parts_of_words_in_any_script():
    train = Samples(
        ["refunded", "払い戻しをお願いします", "😡", "delivery", "配達はいつですか", "📦"], [0, 0, 0, 2, 2, 2]
    )
    model = Tfidf().fit(Task(train, None, 3))
    new = np.array(["Refunds", "払い戻し", "😡😡", "undelivered", "配達", "📦!"], object)
    assert model.predict(new).tolist() == train.labels.tolist() and not model.probabilities(new)[:, 1].any()


@pytest.mark.slow
@given(st.lists(st.tuples(st.text(" \nab🙂", max_size=5), st.integers(0, 2)), min_size=1, max_size=5))
def test_tfidf_gives_probabilities_and_features_whatever_the_texts(pairs):
    train = Samples(*map(list, zip(*pairs, strict=True)))
    model, new = Tfidf().fit(Task(train, None, 3)), np.array(["", "a b", "zzz"], object)
    assert model.probabilities(new).sum(1) == pytest.approx(1) and np.isfinite(model.features(new)).all()
    assert np.isfinite(Tfidf().pool_features(train.items, 3, "cpu")).all()


def test_tfidf_learns_from_the_pool_which_words_are_common():
    train, new = (
        Samples(["please please refund", "parcel"], [0, 1]),
        np.array(["please please parcel"], object),
    )
    pool = np.array([f"please please {n}" for n in range(200)], object)
    alone, pooled = (Tfidf().fit(Task(train, None, 2, unlabelled=each)) for each in (None, pool))
    assert (alone.predict(new)[0], pooled.predict(new)[0]) == (0, 1)


@pytest.mark.slow
def test_tfidf_on_real_questions_and_its_dense_features(real_data):
    data = Trec().load()
    train = data.train.select(slice(500))
    assert Bench(Tfidf()).fit(train, n_classes=6).score(data.test)["accuracy"] > 0.7
    model = Tfidf().fit(Task(train, None, 6))
    for features in (model.features(train.items), Tfidf().pool_features(train.items, 6, "cpu")):
        nearest = (features @ features.T - 9 * np.eye(500)).argmax(1)
        assert np.mean(train.labels[nearest] == train.labels) > 0.4  # chance is 0.2


def test_mtebs_classifier_leaves_the_vectors_as_they_are():
    from sklearn.linear_model import LogisticRegression

    vectors, labels = np.random.RandomState(0).rand(12, 5) / 3, np.tile([0, 2, 3], 4)
    found = MtebLogistic().fit(Task(Samples(vectors, labels), None, 4)).probabilities(vectors)
    assert found[:, [0, 2, 3]] == pytest.approx(
        LogisticRegression().fit(vectors, labels).predict_proba(vectors)
    )


@pytest.mark.slow
@pytest.mark.parametrize(("suite", "trials"), [("texts", 230), ("banking77", 80), ("tables", 300)])
def test_the_suites_are_planned_without_the_data(cli, suite, trials):
    assert f"{trials} to run" in cli("run", suite, "--dry-run").stdout and not Path("data").exists()
