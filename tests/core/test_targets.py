"""Numbers and tags as targets, from a dataset to a record."""

import attrs
import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multioutput import MultiOutputClassifier
from sklearn.svm import LinearSVC

from dataeff_core import (
    Bench,
    ContractError,
    Data,
    InputError,
    Samples,
    Summary,
    Traits,
    plan,
    replay,
    run,
    sklearn_learner,
)
from dataeff_core.data import toy_data


def made_up(target, groups=False):
    random = np.random.RandomState(0)
    vectors = random.randn(150, 4)
    signal = vectors[:, :3] + 0.5 * random.randn(150, 3)
    labels, names = (signal.sum(1) * 100 + 7, []) if target == "number" else (signal > 0.3, list("abc"))
    samples = Samples(vectors, labels, np.arange(150) // 3 if groups else None)
    return Data(names, samples.select(slice(90)), samples.select(slice(90, None)), target=target)


@attrs.frozen
class Fixed:
    """A learner whose model has these methods."""

    methods: dict
    inputs = ("vectors",)

    def fit(self, task):
        return type("Model", (), {name: staticmethod(method) for name, method in self.methods.items()})()


@attrs.frozen
class Shrunk:
    """Least squares with a ridge, for numbers and for tags."""

    inputs = ("vectors",)
    targets = ("number", "tags")
    ridge: float = 1.0

    def fit(self, task):
        model = Ridge(self.ridge).fit(task.train.items, task.train.labels)
        if task.target == "number":
            return model
        return Fixed({"probabilities": lambda items: model.predict(items).clip(0, 1)}).fit(task)


def ran(target, learners, protocol, data=None, **options):
    datasets = {"mine": data or made_up(target)}
    result = run(datasets=datasets, learners=learners, protocols=protocol, in_process=True, **options)
    assert not result.failed, result.failed[0]["error"]
    return result


def test_labels_get_the_type_of_their_target():
    items = np.zeros((3, 2))
    ages = Data([], Samples(items, [20, 31, 45]), None, target="number")
    assert ages.train.labels.dtype == np.float64
    assert ages.train.target == "number"
    tagged = Data(["a", "b"], Samples(items, [[1, 1], [0, 0], [1, 1]]), None, target="tags")
    assert tagged.train.labels.dtype == bool
    assert (tagged.info().train_counts, tagged.info().n_train) == ((2, 2), 3)
    assert tagged.to_frame()["label"].tolist() == [["a", "b"], [], ["a", "b"]]
    unlabelled = Data(["a", "b"], Samples(items[:0], []), None, target="tags", unlabelled=items)
    assert unlabelled.train.labels.shape == (0, 2)


@pytest.mark.parametrize(
    ("classes", "labels", "target", "message"),
    [
        (["a"], [0.5, 1.5], "class", 'For numbers, give target="number"'),
        (["a", "b"], [[True, False]] * 2, "class", 'For tags, give target="tags"'),
        ([], [1, np.nan], "number", "NaN"),
        ([], [[1.0], [2.0]], "number", "one number per item"),
        (["a", "b"], [1, 2], "number", "Numbers have no classes"),
        (["a", "b"], [[0, 2], [1, 0]], "tags", "a 0 or a 1"),
        (["a", "b", "c"], [[0, 1], [1, 0]], "tags", "each of 3 tags"),
        (["a"], [0, 0], "regression", '"class", "number" or "tags"'),
    ],
)
def test_wrong_labels_are_named(classes, labels, target, message):
    with pytest.raises(ContractError, match=message):
        Data(classes, Samples(np.zeros((2, 2)), labels), None, target=target)


@pytest.mark.parametrize(
    ("target", "methods", "message"),
    [
        ("number", {"predict": lambda x: x[:, :1]}, "one number per item"),
        ("number", {"features": lambda x: x}, "needs predict"),
        (
            "number",
            {"predict": lambda x: x[:, 0], "intervals": lambda x, _: x[:, :1] + [1, -1]},
            "out of order",
        ),
        ("tags", {"predict": lambda x: x[:, :3]}, "True or False"),
        ("tags", {"predict": lambda x: x > 0}, r"shape \(N, 3\)"),
        ("tags", {"probabilities": lambda x: x[:, :3]}, "from 0 to 1"),
    ],
)
def test_a_wrong_model_is_named(target, methods, message):
    data = made_up(target)
    with pytest.raises(ContractError, match=message):
        Bench(Fixed(methods)).fit(data.train).score(data.test)


def test_intervals_may_be_a_pair_of_ends_and_may_be_open():
    data = made_up("number")

    def intervals(items, level):
        return np.zeros(len(items)), np.full(len(items), np.inf)

    fitted = Bench(Fixed({"predict": lambda x: x[:, 0], "intervals": intervals})).fit(data.train)
    assert fitted.score(data.test)["coverage"] == pytest.approx(np.mean(data.test.labels >= 0))


@pytest.mark.parametrize("target", ["number", "tags"])
@pytest.mark.parametrize(
    "protocol",
    [
        "learning-curve(per_class=[12,30])",
        "active-curve(labels=[12,30])",
        "standard-labels-curve(labels=[12,30])",
    ],
)
def test_sizes_count_all_items_and_draws_are_nested_and_shared(target, protocol):
    entries = {"dataset": {"mine": made_up(target)}, "learner": {"shrunk": Shrunk}}
    records = ran(target, {"shrunk(ridge=grid(1, 9))": Shrunk}, protocol).records
    assert [record["n_train"] for record in records] == [12, 30, 12, 30]
    assert len({record["draw"] for record in records}) == 2
    small, large = (replay(record, **entries) for record in records[:2])
    assert set(small.train.rows) < set(large.train.rows)

    metrics, truth = records[1]["metrics"], large.test.labels
    if target == "number":
        assert metrics["r2"] == pytest.approx(sk.r2_score(truth, large.predictions))
    else:
        assert metrics["micro_f1"] == pytest.approx(sk.f1_score(truth, large.predictions, average="micro"))
    assert records[1]["summary"]["target"] == target
    assert records[1]["summary"]["metric"] in records[1]["sampling"]["blocks"]


@pytest.mark.parametrize("target", ["number", "tags"])
def test_folds_and_the_dev_split_keep_groups_whole(target):
    data = made_up(target, groups=True)
    for protocol in ("cv-curve(sizes=[20])", "active-curve(labels=[20], dev=True)"):
        [record] = ran(target, {"shrunk": Shrunk}, protocol, data).records
        for fitted in replay(record, dataset={"mine": data}, learner={"shrunk": Shrunk}).fits:
            [(tested, _)] = fitted.tested
            assert not set(fitted.train.groups) & set(tested.groups)
            assert not set(tested.groups) & set(data.test.groups)


@pytest.mark.parametrize("target", ["number", "tags"])
@pytest.mark.parametrize("validation", [0, 30])
def test_tuning_picks_the_setting_that_learns(target, validation):
    protocol = f"learning-curve(per_class=[40], validation={validation})"
    [record] = ran(target, {"shrunk(ridge=tune(1e6, 1.0))": Shrunk}, protocol).records
    assert record["tuned"] == {"ridge": 1}


def test_what_cannot_take_a_target_is_skipped_with_the_reason():
    planned = plan(
        datasets={"mine": made_up("number")},
        learners=["raw", "raw(head=nearest-mean)", "raw(head=probe)", {"svm": LinearSVC()}],
        protocols=["active-curve", "episodes", "learning-curve(noise=0.2)"],
        selectors=["random", "badge"],
    )
    assert {trial.combination.method for trial in planned.trials} == {'raw(head="ridge")'}
    for reason in (
        "the head nearest-mean takes only classes, and the labels are numbers",
        "the head probe takes only classes",
        "svm takes only classes and tags",
        "episodes takes only classes",
        "badge takes only classes",
        "noise, tail and strangers act on classes",
    ):
        assert any(reason in line for line in planned.skipped), reason


def test_a_misspelt_target_is_refused_and_a_parameter_of_that_name_is_left_alone():
    with pytest.raises(InputError, match="its targets must be among"):
        Traits.of(type("Mine", (), {"targets": ("numbers",)})(), "learner")
    with_parameter = attrs.make_class("Mine", {"targets": attrs.field(default="soft")})
    assert Traits.of(with_parameter(), "learner").targets == ("class",)


def test_a_selector_gets_the_intervals_of_numbers():
    @attrs.frozen
    class Widest:
        def choose(self, query):
            widths = np.diff(query.intervals()[query.unlabelled]).ravel()
            return query.unlabelled[np.argsort(-widths, kind="stable")[: query.count]]

    pool = made_up("number").train
    learner = Fixed({"predict": lambda x: x[:, 0], "intervals": lambda x, _: abs(x[:, :1]) * [-1, 1]})
    chosen = Bench(learner, selector=Widest()).choose(pool, 2, n_classes=1, rounds=2)
    assert chosen.rows.tolist() == [0, 1 + abs(pool.items[1:, 0]).argmax()]


def test_a_classifier_learns_each_tag_as_scikit_learns_wrapper_does():
    data = made_up("tags")
    wrapper = MultiOutputClassifier(LogisticRegression())
    train, test = data.train.for_learner(), data.test.for_learner()
    expected = np.array(wrapper.fit(train.items, train.labels).predict_proba(test.items))[:, :, 1].T
    for estimator in (LogisticRegression(), wrapper):
        tags, probabilities = Bench(sklearn_learner(estimator)()).fit(data.train).classify(test.items)
        assert probabilities == pytest.approx(expected, abs=1e-6)
        assert np.array_equal(tags, expected > 0.5)


def test_a_classifier_takes_a_tag_that_all_items_have_or_none():
    data = toy_data(3, 4, (16,), "tags")
    train = data.train.select(~data.train.labels[:, 2])
    for estimator in (LogisticRegression(), LinearSVC()):
        tags, _ = Bench(sklearn_learner(estimator)()).fit(train).classify(data.test.items)
        assert tags[:, 0].all()
        assert not tags[:, 2].any()


def test_a_protocol_that_ranks_by_an_error_ranks_the_lowest_first():
    assert not toy_data(2, 2, (4,), "number").target.summary(Summary(metric="mae")).higher_is_better
