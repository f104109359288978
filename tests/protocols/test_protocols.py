import attrs
import numpy as np
import pytest
from conftest import stored
from hypothesis import given, strategies as st
from sklearn.metrics import balanced_accuracy_score

from dataeff_baselines import Logistic, NearestNeighbour
from dataeff_core import Bench, Data, Samples, balanced_accuracy
from dataeff_core.data.toys import toy_data, toy_samples
from dataeff_mnist import Digits
from dataeff_omniglot.miniature import toy_alphabets
from dataeff_protocols import CvCurve, FixedSubset, LakeRuns, LearningCurve, OneShot

SHAPE = (1, 4, 4)
DATA = toy_data(3, 40, SHAPE)


def fits_of(protocol, data, point, learner=None, **bench):
    bench = Bench(learner or NearestNeighbour(), keep=True, **bench)
    return protocol.run(data, point, bench), bench.fits


@given(st.integers(1, 10), st.integers(0, 10), st.integers(0, 99), st.booleans())
def test_draws_are_balanced_nested_and_apart_from_validation(per_class, validation, repeat, grouped):
    groups = np.arange(120) // 6 if grouped else np.arange(120)
    data = attrs.evolve(DATA, train=attrs.evolve(DATA.train, groups=groups if grouped else None))
    draw = LearningCurve(validation=validation).draw
    (small, held), (large, held_again) = (draw(data, n, Bench(None, repeat=repeat)) for n in (per_class, 20))
    assert set(small) < set(large) and np.array_equal(held, held_again)
    assert (
        np.bincount(data.train.labels[small]).tolist() == [per_class] * 3 and len(set(held)) == 3 * validation
    )
    assert not set(groups[large]) & set(groups[held])


def test_a_draw_is_the_documented_permutation():
    import hashlib

    key = np.frombuffer(hashlib.sha256(b'[7,2,"class",1]').digest(), "<u4")
    order = np.random.RandomState(key).permutation(np.flatnonzero(DATA.train.labels == 1))
    train, validation = LearningCurve(validation=2).draw(DATA, 3, Bench(None, seed=7, repeat=2))
    assert train[3:6].tolist() == order[:3].tolist() and validation[2:4].tolist() == order[-2:].tolist()


def test_fixed_subset_takes_the_first_images_and_the_datasets_validation_set():
    metrics, [fitted] = fits_of(FixedSubset(), DATA, {"size": 10}, repeat=3)
    assert fitted.train.rows.tolist() == list(range(10)) and fitted.validation is DATA.validation
    assert metrics["error"] == pytest.approx(1 - metrics["accuracy"]) and "validation_error" in metrics


@pytest.mark.parametrize("grouped", [False, True])
def test_cv_curve_tests_each_image_once_in_natural_proportions(grouped):
    images = toy_samples("cv", 3, 100, SHAPE).images
    pool = Samples(images, np.repeat([0, 1, 2], [200, 75, 25]), np.arange(300) // 5 if grouped else None)
    metrics, fits = fits_of(CvCurve(), Data("abc", pool, DATA.test), {"size": 60})
    tested = [fitted.tested[0] for fitted in fits]
    assert sorted(np.concatenate([samples.rows for samples, _ in tested])) == list(range(300))
    for fitted, (samples, _) in zip(fits, tested, strict=True):
        assert np.bincount(samples.labels).tolist() == [40, 15, 5]
        assert np.bincount(fitted.train.labels).tolist() == [40, 15, 5]
        assert not set(fitted.train.rows // (5 if grouped else 1)) & set(
            samples.rows // (5 if grouped else 1)
        )
    truth, answers = np.concatenate([s.labels for s, _ in tested]), np.concatenate([p for _, p in tested])
    assert metrics["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(truth, answers))


def test_balanced_accuracy_ignores_absent_classes():
    assert balanced_accuracy(np.array([0, 0, 0, 2]), np.array([0, 0, 0, 1])) == 0.5


def test_each_challenge_draws_only_from_where_it_may():
    data = toy_alphabets(SHAPE)
    metrics, [fitted] = fits_of(OneShot(episodes=30), data, {"alphabets": 4, "characters": 6, "samples": 4})
    trained_rows, characters = set(fitted.train.rows), set(data.train.labels[fitted.train.rows])
    assert (
        len(trained_rows) == 96
        and np.unique([c // 12 for c in characters], return_counts=True)[1].tolist() == [6] * 4
    )
    seen, unseen, foreign = (samples for samples, _ in fitted.tested)
    assert set(seen.rows) <= trained_rows
    assert not set(unseen.rows) & trained_rows and set(unseen.labels) <= characters
    assert np.array_equal(foreign.images, data.extras["evaluation"].images[foreign.rows])
    assert list(metrics) == ["challenge_0", "challenge_1", "challenge_2"] and min(metrics.values()) > 0.9


def test_features_that_say_nothing_score_at_chance():
    class Blind:
        def fit(self, task):
            return self

        def features(self, images):
            return np.zeros((len(images), 2))

    metrics, _ = fits_of(
        OneShot(), toy_alphabets(SHAPE), {"alphabets": 4, "characters": 4, "samples": 2}, Blind()
    )
    assert set(metrics.values()) == {1 / 16}


def test_lakes_runs_fit_once_on_alphabets_or_once_per_run():
    data = toy_alphabets(SHAPE)
    assert [len(f.train) for f in fits_of(LakeRuns(0), data, {})[1]] == [20, 20]
    assert [len(f.train) for f in fits_of(LakeRuns(2), data, {})[1]] == [2 * 12 * 20]


def test_the_baselines_agree_with_scikit_learn():
    from sklearn.neighbors import KNeighborsClassifier

    data = Digits().load()
    _, [fitted] = fits_of(LearningCurve(), data, {"per_class": 20})
    train, test = (s.images.reshape(len(s), -1) / 255 for s in (fitted.train, data.test))
    assert np.array_equal(
        fitted.tested[0][1], KNeighborsClassifier(1).fit(train, fitted.train.labels).predict(test)
    )
    assert fits_of(LearningCurve(), data, {"per_class": 20}, Logistic())[0]["accuracy"] > 0.88


@pytest.mark.slow
def test_hausdorff_has_lakes_published_error(cli, real_data):
    cli("run", "-d", "omniglot(size=105)", "-l", "hausdorff", "-p", "lake-runs(alphabets=0)")
    assert stored()[0]["metrics"]["accuracy"] == 0.6125


@pytest.mark.slow
def test_cnn2_transfers_to_new_alphabets(cli, real_data):
    cli("run", "-d", "omniglot", "-l", "cnn2", "-l", "nearest-neighbour", "-p", "one-shot")
    scores = {r["learner"]["name"]: r["metrics"]["challenge_2"] for r in stored()}
    assert scores["cnn2"] >= 0.5 and scores["nearest-neighbour"] < 0.3
    assert len({r["draw"] for r in stored()}) == 1
