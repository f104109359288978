"""The heads for tags, against scikit-learn and brute force, and on awkward data."""

import io

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier

from dataeff_core import InputError, Samples, Task
from dataeff_core.contract import Column
from dataeff_tags import MtebKnn, TagKernel, TagLogistic, calibration, kernel
from dataeff_tags.ridge import fit_ridges

HEADS = [MtebKnn(), TagLogistic(), TagKernel()]
RANDOM = np.random.RandomState(0)
NAMES = np.float32(RANDOM.randn(12, 48) / 7)
TAGS = RANDOM.rand(1200, 12) < np.linspace(0.05, 0.25, 12)
FEATURES = np.float32(TAGS @ NAMES + RANDOM.randn(1200, 48) / 4 + 0.3)
NEW, NEW_TAGS = FEATURES[600:], TAGS[600:]


def fit(head, count, names=None, tags=TAGS, pool=FEATURES[:400], **further):
    train = Samples(FEATURES[:count], tags[:count])
    return head.fit(Task(train, None, tags.shape[1], unlabelled=pool, class_features=names, **further))


def given(model, features=NEW):
    return model.predict(features) if hasattr(model, "predict") else model.probabilities(features) >= 0.5


def micro_f1(model):
    return f1_score(NEW_TAGS, given(model), average="micro")


def test_the_neighbours_are_scikit_learns():
    expected = KNeighborsClassifier(5).fit(FEATURES[:80], TAGS[:80]).predict(NEW)
    assert np.array_equal(fit(MtebKnn(), 80).predict(NEW), expected) and expected.any()


def test_each_logistic_regression_is_scikit_learns():
    centre, scale = FEATURES[:80].mean(0), np.sqrt(FEATURES[:80].var(0).mean())
    found = fit(TagLogistic(), 80).probabilities(NEW)
    for tag in (0, 5, 11):
        peer = LogisticRegression(class_weight="balanced", tol=1e-7)
        peer.fit((FEATURES[:80] - centre) / scale, TAGS[:80, tag])
        np.testing.assert_allclose(found[:, tag], peer.predict_proba((NEW - centre) / scale)[:, 1], atol=0.02)


def test_the_ridge_and_its_left_out_scores_are_scikit_learns():
    points, tags = FEATURES[[*range(20), 0]].astype(float), TAGS[:21]  # a copy makes the kernel singular
    gram = rbf_kernel(points, gamma=0.2)
    [found] = fit_ridges(gram.__getitem__, tags, n_centres=21, penalties=[0.3])
    peer = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.2)
    np.testing.assert_allclose(gram @ found.dual_weights, peer.fit(points, tags).predict(points), atol=1e-6)
    for row in (0, 7):
        peer.fit(np.delete(points, row, 0), np.delete(tags, row, 0))
        np.testing.assert_allclose(found.left_out[row], peer.predict(points[[row]])[0], atol=1e-6)


def test_items_beyond_the_centres_count_in_the_ridge(monkeypatch):
    monkeypatch.setattr("dataeff_heads.models._VALUES_PER_BATCH", 70)
    gram = rbf_kernel(FEATURES[:50].astype(float), FEATURES[:10], gamma=0.2)
    [found] = fit_ridges(gram.__getitem__, TAGS[:50], n_centres=10, penalties=[0.3])
    others = np.linalg.solve(gram[:49].T @ gram[:49] + 0.3 * gram[:10], gram[:49].T @ TAGS[:49])
    np.testing.assert_allclose(found.left_out[-1], gram[49] @ others, atol=1e-6)
    assert len(found.left_out) == 40


def test_newtons_method_finds_each_minimum():
    terms, answers = 5 * RANDOM.randn(2, 30, 3), RANDOM.rand(2, 30) < 0.3
    offsets, deviations = np.full((2, 30), 9.0), np.array([1, 2, 9.0])
    _, losses = calibration._fit_logistic(terms, answers, offsets=offsets, deviations=deviations)

    def loss(factors, which):
        logits = 9 + terms[which] @ factors
        penalty = np.sum((factors / deviations) ** 2) / 2
        return np.sum(np.logaddexp(0, logits) - answers[which] * logits) + penalty

    assert losses == pytest.approx([minimize(loss, np.zeros(3), (n,)).fun for n in (0, 1)], abs=0.01)


def test_no_threshold_gives_a_better_f1():
    probabilities = expit(2 * RANDOM.randn(20_000, 3) - 2)
    tags = RANDOM.rand(20_000, 3) < probabilities

    def f1(threshold):
        is_given = probabilities >= threshold
        return 2 * (tags & is_given).sum() / (tags.sum() + is_given.sum())

    assert f1(calibration.best_threshold(probabilities)) > max(map(f1, np.arange(0.05, 1, 0.05))) - 0.003


@pytest.mark.parametrize("head", HEADS, ids=repr)
def test_a_model_is_the_same_when_fitted_again_restored_or_asked_item_by_item(head):
    model = fit(head, 40, NAMES)
    np.savez(file := io.BytesIO(), allow_pickle=False, **model.state())
    restored = head.restore(dict(np.load(io.BytesIO(file.getvalue()))))
    expected = model.probabilities(NEW)
    assert np.array_equal(fit(head, 40, NAMES).probabilities(NEW), expected)
    assert np.array_equal(restored.probabilities(NEW), expected)
    assert np.array_equal(given(restored), given(model))
    np.testing.assert_allclose(model.probabilities(NEW[3:4]), expected[3:4], atol=1e-6)


def test_what_the_saved_arrays_mean_never_changes():
    shapes = {"centre": 48, "labelled": (5, 49), "dual_weights": (5, 3), "weights": (49, 3), "biases": 3}
    state = {name: RANDOM.normal(size=shape) / 3 for name, shape in shapes.items()}
    model = TagKernel.restore(state | {"lift": 2.0, "sharpness": 3.0, "threshold": 0.45})
    points = np.c_[NEW - state["centre"], np.full(len(NEW), 2)]
    points /= np.linalg.norm(points, axis=1)[:, None]
    logits = np.exp(3 * (points @ state["labelled"].T - 1)) @ state["dual_weights"]
    expected = expit(logits + points @ state["weights"] + state["biases"])
    np.testing.assert_allclose(model.probabilities(NEW), expected)
    assert np.array_equal(model.predict(NEW), expected >= 0.45)


@pytest.mark.parametrize("head", HEADS, ids=repr)
@pytest.mark.parametrize("count", [1, 2, 3, 40])
@pytest.mark.parametrize("pool", [None, FEATURES[:400]], ids=["no pool", "pool"])
def test_a_tag_that_all_items_have_is_given_and_one_that_none_has_is_not(head, count, pool):
    tags = np.c_[np.ones(600, bool), np.zeros(600, bool), TAGS[:600, -1]]
    model = fit(head, count, tags=tags, pool=pool)
    assert given(model)[:, 0].mean() > 0.9 and given(model)[:, 1].mean() < 0.1


@pytest.mark.parametrize("head", HEADS, ids=repr)
@pytest.mark.parametrize("names", [None, NAMES[-1:]], ids=["no name", "name"])
def test_a_single_tag_is_learnt(head, names):
    model = fit(head, 150, names, tags=TAGS[:, -1:])
    assert f1_score(NEW_TAGS[:, -1], given(model)[:, 0]) > 0.7


@pytest.mark.parametrize("head", HEADS, ids=repr)
def test_equal_items_without_tags_get_none(head):
    train = Samples(np.ones((4, 3), np.float32), np.zeros((4, 5), bool))
    assert not given(head.fit(Task(train, None, 5)), train.items).any()


@pytest.mark.parametrize("pool", [None, FEATURES[:400]], ids=["no pool", "pool"])
def test_names_work_without_labels_and_help_with_few(pool):
    assert micro_f1(fit(TagKernel(), 0, NAMES, pool=pool)) > 0.5
    assert micro_f1(fit(TagKernel(), 20, NAMES, pool=pool)) > micro_f1(fit(TagKernel(), 20, pool=pool)) + 0.1
    with pytest.raises(InputError, match="needs labels, or an encoder with names=True"):
        fit(TagKernel(), 0, pool=pool)


@pytest.mark.parametrize("names", [NAMES[::-1], np.ones_like(NAMES), 0 * NAMES], ids=["wrong", "equal", "0"])
def test_meaningless_names_cost_nothing(names):
    assert micro_f1(fit(TagKernel(), 30, names)) > micro_f1(fit(TagKernel(), 30)) - 0.02


def test_the_length_of_the_names_in_each_joined_part_does_not_matter():
    columns = (Column("a", "encoder"),) * 40 + (Column("b", "encoder"),) * 8
    stretched = NAMES * np.repeat([1, 100], [40, 8])
    first, second = (fit(TagKernel(), 20, names, columns=columns) for names in (NAMES, stretched))
    np.testing.assert_allclose(first.probabilities(NEW), second.probabilities(NEW), atol=1e-3)


@pytest.mark.parametrize("names", [None, NAMES], ids=["no names", "names"])
def test_the_probabilities_come_true(names):
    probabilities = fit(TagKernel(), 100, names).probabilities(NEW)
    for low, high in [(0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1)]:
        within = (low <= probabilities) & (probabilities < high)
        assert NEW_TAGS[within].mean() == pytest.approx(probabilities[within].mean(), abs=0.1)


def test_the_pool_helps_and_none_of_it_is_kept(monkeypatch):
    model = fit(TagKernel(), 10, NAMES)
    assert len(model.state()["labelled"]) == 10 + len(NAMES)
    monkeypatch.setattr(kernel, "self_trained", lambda model, *_: model)
    assert micro_f1(model) > micro_f1(fit(TagKernel(), 10, NAMES))


def test_many_labels_in_a_sorted_file_all_count_in_a_model_of_bounded_size(monkeypatch):
    monkeypatch.setattr("dataeff_tags.ridge._CENTRES", 60)
    monkeypatch.setattr(kernel, "_MOST_TO_COMPARE_ON", 60)
    order = np.lexsort(TAGS[:600].T)
    model = TagKernel().fit(Task(Samples(FEATURES[order], TAGS[order]), None, 12))
    assert len(model.labelled) == 60 and micro_f1(model) > micro_f1(fit(TagKernel(), 60)) + 0.02


def test_with_many_rare_tags_as_many_are_expected_as_there_are(monkeypatch):
    """Rare tags have lower scores than common ones, and a centre has higher scores than a new item."""
    monkeypatch.setattr("dataeff_tags.ridge._CENTRES", 200)
    monkeypatch.setattr(kernel, "_MOST_TO_COMPARE_ON", 100)
    random = np.random.RandomState(1)
    tags = random.rand(2000, 60) < 0.4 / np.arange(1, 61)
    features = np.float32(tags @ random.randn(60, 100) / 10 + random.randn(2000, 100) / 7)
    model = TagKernel().fit(Task(Samples(features[:1500], tags[:1500]), None, 60))
    assert model.probabilities(features[1500:]).sum() == pytest.approx(tags[1500:].sum(), rel=0.05)
    assert f1_score(tags[1500:, 30:], model.predict(features[1500:])[:, 30:], average="micro") > 0.8
