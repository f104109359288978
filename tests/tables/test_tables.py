"""The bundled tables, and the learners for them."""

from pathlib import Path

import made_up
import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.metrics import f1_score

from dataeff_core import InputError, Samples, Task
from dataeff_tables import Adult, Car, Forest, Heart, SparseLogistic


@pytest.mark.parametrize("dataset", [Adult(), Car(), Heart()], ids=repr)
def test_a_table_is_as_described_and_shares_no_row_with_its_test_set(real_data, dataset):
    data = dataset.load()
    assert dataset.describe() == data.info() and not data.train.sorted_until()
    assert not {row.tobytes() for row in data.train.images} & {row.tobytes() for row in data.test.images}


def test_a_table_is_described_without_its_file():
    assert Car().describe().shape == (4 + 4 + 4 + 3 + 3 + 3,) and not Path("data").exists()


def test_rows_keep_their_labels_and_words_become_flags():
    made_up.write_tables()
    data = Car().load()
    assert np.bincount(data.test.labels).tolist() == [4] * 4 and len(data.train) == 32
    for split in (data.train, data.test):
        numbers = split.images[:, 0].astype(int)
        assert np.array_equal(split.labels, numbers % 4)
        assert np.array_equal(split.images[:, -3:], np.eye(3)[(numbers + 1) % 3])  # in the order ?, x, y


def test_a_table_that_is_cut_off_is_refused():
    made_up.write_tables()
    file = Path("data/heart/heart.csv")
    file.write_text(file.read_text()[:-9])
    with pytest.raises(InputError, match=r"heart\.csv is truncated or damaged"):
        Heart().load()


def task_of(vectors, labels, n_classes):
    return Task(Samples(vectors.astype(np.float32), labels), None, n_classes)


def test_sparse_logistic_finds_scikit_learns_optimum_and_drops_noise():
    from sklearn.linear_model import LogisticRegression

    random, labels = np.random.RandomState(0), np.repeat([0, 1, 2], [30, 20, 25])
    vectors = random.randn(75, 20)
    vectors[:, :2] += 2 * np.eye(3)[labels, :2]
    standard = (vectors - vectors.mean(0)) / vectors.std(0)
    settings = {"l1_ratio": 0.8, "solver": "saga", "class_weight": "balanced", "tol": 1e-7, "max_iter": 9999}
    expected = LogisticRegression(C=1 / 5, **settings).fit(standard, labels).predict_proba(standard)
    in_units = vectors * np.geomspace(1e-3, 1e6, 20)
    model = SparseLogistic(penalty=1).fit(task_of(in_units, labels, 3))
    assert model.probabilities(in_units) == pytest.approx(expected, abs=0.005)
    assert model.weights[:2].any(1).all() and np.mean(model.weights[2:] == 0) > 0.8


def test_the_forest_learns_an_interaction_that_no_line_can():
    vectors = np.random.RandomState(0).randn(600, 3)
    labels = (vectors[:, 0] * vectors[:, 1] > 0).astype(int)
    forest, line = (each.fit(task_of(vectors[:80], labels[:80], 2)) for each in (Forest(), SparseLogistic()))
    assert np.mean(forest.predict(vectors[80:]) == labels[80:]) > 0.8
    assert np.mean(line.predict(vectors[80:]) == labels[80:]) < 0.65


@pytest.mark.parametrize("learner", [Forest(trees=5), SparseLogistic()], ids=repr)
@given(
    labels=st.lists(st.integers(0, 3), min_size=1, max_size=6), width=st.integers(1, 4), top=st.integers(1, 3)
)
def test_any_few_rows_give_probabilities_for_classes_that_were_seen(learner, labels, width, top):
    vectors = np.random.RandomState(0).randint(top, size=(len(labels) + 3, width))
    model = learner.fit(task_of(vectors[3:], labels, 4))
    assert model.probabilities(vectors).sum(1) == pytest.approx(1) and set(model.predict(vectors)) <= set(
        labels
    )


def test_the_forest_of_numbers_is_level_with_scikit_learns():
    from sklearn.datasets import make_friedman1
    from sklearn.ensemble import ExtraTreesRegressor

    vectors, labels = make_friedman1(500, 5, random_state=0)
    expected = ExtraTreesRegressor(random_state=0).fit(vectors[:200], labels[:200]).predict(vectors[200:])
    found = Forest().fit(task_of(vectors[:200], labels[:200], 1)).predict(vectors[200:])
    assert np.std(found - expected) < 0.15 * labels.std()
    assert np.std(found - labels[200:]) < 1.15 * np.std(expected - labels[200:])


@pytest.mark.parametrize("n_tags", [1, 3])
def test_the_forest_learns_tags_and_is_restored(n_tags):
    vectors = np.random.RandomState(0).randn(300, 3).astype(np.float32)
    tags = (vectors > [0, 0.5, 9])[:, :n_tags]  # the last never occurs
    model = Forest(trees=30).fit(task_of(vectors[:100], tags[:100], n_tags))
    probabilities = Forest.restore(model.state()).probabilities(vectors[100:])
    assert np.array_equal(probabilities, model.probabilities(vectors[100:]))
    assert np.mean((probabilities > 0.5) == tags[100:]) > 0.95
    assert 0 < probabilities.min() < probabilities.max() < 1


def test_the_forest_gives_rare_tags_that_win_no_majority():
    random = np.random.RandomState(0)
    tags = random.rand(600, 12) < 0.08
    vectors = np.float32(tags @ random.randn(12, 48) + random.randn(600, 48))
    model = Forest.restore(Forest().fit(task_of(vectors[:100], tags[:100], 12)).state())
    by_majority = f1_score(tags[100:], model.probabilities(vectors[100:]) > 0.5, average="micro")
    assert f1_score(tags[100:], model.predict(vectors[100:]), average="micro") > by_majority + 0.3
