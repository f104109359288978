"""Items of any kind, and metrics that declare themselves."""

import random

import attrs
import numpy as np
import pytest
import torch
from conftest import Spy, stored, write
from hypothesis import given, strategies as st
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.semi_supervised import LabelSpreading

import dataeff_core as dataeff
from dataeff_core import Bench, ContractError, Data, FrozenLearner, Metric, Recipe, Samples, Summary
from dataeff_core.contract.items import item_bytes, item_keys
from dataeff_core.contract.metrics import CLASS_METRICS
from dataeff_core.data.toys import toy_data
from dataeff_reports.boards.methods import revision_order

KINDS = {
    "texts": lambda label, n: f"{'ab'[label] * 9} 🙂\0{n}\0",
    "blobs": lambda label, n: bytes([label] * 9 + [n, 0]),
    "sounds": lambda label, n: np.r_[np.full(9 + n % 5, label, np.int16), np.int16(n)],
    "tokens": lambda label, n: np.array([2**40 + label, n]),
    "videos": lambda label, n: np.array([[[200 * label, n]]], np.uint8),
}


def data_of(kind):
    train, test = (
        Samples([KINDS[kind](n % 2, n) for n in span], np.array(span) % 2)
        for span in (range(40), range(40, 60))
    )
    return Data(["no", "yes"], train, test, inputs=None if kind == "texts" else kind)


@attrs.frozen
class Bytes(FrozenLearner):
    inputs = tuple(KINDS)

    def encode(self, items, device):
        return np.array([list(item_bytes(item)[:2]) for item in items])


@pytest.mark.parametrize("kind", KINDS)
def test_items_of_any_kind_reach_the_learner_unchanged_with_pool_selectors_and_verdicts(kind):
    data, spy = data_of(kind), Spy()
    Bench(spy, classes=data.classes, inputs=data.inputs).fit(data.train)
    assert item_keys(spy.tasks[0].train.items) == item_keys(data.train.items) and spy.tasks[0].classes == (
        "no",
        "yes",
    )
    assert item_bytes(data.train.items[3]) == item_bytes(KINDS[kind](1, 3))
    result = dataeff.run(
        datasets={"mine": data},
        learners=[{"bytes(head=graph)": Bytes}, "logistic"],
        selectors=["random", "coreset"],
        protocols="budget-curve(labels=10)",
        repeats=3,
    )
    assert all(r["metrics"]["accuracy"] == 1 and r["sampling"]["blocks"] for r in result.records)
    assert f"the data is {kind}" in result.skipped[0] and len(result.records) == 6
    assert dataeff.fit(data, Bytes).predict([KINDS[kind](1, 99)]).tolist() == ["yes"]
    assert (
        data.info().fingerprint
        == data_of(kind).info().fingerprint
        != attrs.evolve(data, test=data.train).info().fingerprint
    )


def test_items_of_no_known_kind_need_a_name_and_texts_must_be_strings():
    with pytest.raises(ContractError, match='inputs="sounds"'):
        attrs.evolve(data_of("sounds"), inputs=None)
    with pytest.raises(ContractError, match="must all be strings"):
        Data("ab", Samples(np.array(["a", None], object), [0, 1]), None)


def test_splits_of_bytes_and_of_floats_get_one_scale():
    toys = toy_data(3, 10, (1, 8, 8))
    mixed = attrs.evolve(toys, test=toys.test.for_learner(), unlabelled=toys.test.items)
    assert np.concatenate([mixed.train.items, mixed.test.items, mixed.unlabelled]).max() <= 1
    plain = attrs.evolve(toys, unlabelled=toys.test.items)
    assert dataeff.predict(mixed, "raw") == dataeff.predict(plain, "raw")


@pytest.mark.slow
@given(st.integers(0, 10**6), st.integers(2, 5))
def test_the_standard_metrics_are_scikit_learns(seed, n_classes):
    draw = np.random.RandomState(seed)
    labels = np.r_[range(n_classes), draw.randint(n_classes, size=30)]
    probabilities = draw.randint(1, 4, (len(labels), n_classes)) + np.eye(n_classes)[labels]  # with ties
    probabilities /= probabilities.sum(1, keepdims=True)
    answers = probabilities.argmax(1)
    expected = {
        "macro_f1": f1_score(labels, answers, average="macro"),
        "balanced_accuracy": balanced_accuracy_score(labels, answers),
        "auroc": np.mean([roc_auc_score(labels == c, probabilities[:, c]) for c in range(n_classes)]),
    }
    for name, value in expected.items():
        assert CLASS_METRICS[name].by_item(labels, answers, probabilities).mean() == pytest.approx(value)


@pytest.mark.parametrize("name", ["macro_f1", "auroc"])
def test_a_metrics_values_by_item_tell_how_it_varies_between_test_sets(name):
    draw, means, errors = np.random.RandomState(0), [], []
    for _ in range(300):
        labels = draw.choice(3, 400, p=[0.6, 0.3, 0.1])
        scores = draw.randn(400, 3) + np.eye(3)[labels]
        values = CLASS_METRICS[name].by_item(labels, scores.argmax(1), scores)
        means.append(values.mean())
        errors.append(values.std() / 20)
    assert np.mean(errors) == pytest.approx(np.std(means), rel=0.12)


def protocol_with(declared, returned):
    @attrs.frozen
    class Mine:
        summary = declared

        def run(self, data, point, bench):
            train = data.train.select(bench.random("rows").permutation(len(data.train))[:60])
            return returned(
                bench.fit(train, n_classes=10, renumber=True).predict(data.test) != data.test.labels
            )

    return {"mine": Mine}


def test_a_declared_metric_is_computed_and_gets_verdicts_as_do_f1_and_auroc():
    cost = Metric(
        higher_is_better=False, unit="euros", by_item=lambda labels, answers, _: abs(labels - answers)
    )
    mine = protocol_with(Summary(metric="cost", metrics={"cost": cost}), lambda _: {})
    dataeff.run(datasets="digits", learners=["raw", "raw(head=kernel)"], protocols=mine, repeats=3)
    assert not stored()[0]["summary"]["higher_is_better"] and stored()[0]["metrics"]["cost"] > 0
    for metric in ("cost", "macro_f1", "auroc"):
        assert dataeff.compare("raw", "raw(head=kernel)", metric=metric)[0].differences[0].p_value is not None
    wrong = protocol_with(Summary(metric="cost", metrics={"cost": cost}), lambda _: {"cost": 99})
    with pytest.raises(ContractError, match="the mean of its by_item"):
        dataeff.check(wrong)


def test_an_error_ranks_lowest_first_and_check_notices_a_metric_that_is_upside_down():
    assert not Summary(metric="error").higher_is_better and Summary(metric="hits").higher_is_better
    dataeff.check(protocol_with(Summary(metric="error"), lambda wrong: {"error": wrong.mean()}))
    with pytest.raises(ContractError, match="higher_is_better=False"):
        dataeff.check(protocol_with(Summary(metric="misses"), lambda wrong: {"misses": wrong.sum()}))


def test_fitting_leaves_the_callers_generators_alone():
    def draws(between):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        between()
        return random.random(), np.random.rand(), torch.rand(1).item()

    data = attrs.evolve(toy_data(3, 4, (4,)), unlabelled=np.eye(4))
    calls = (
        lambda: dataeff.fit(data, "raw").predict(),
        lambda: dataeff.suggest(data, "raw", n=1),
        lambda: dataeff.check("probe"),
    )
    assert {draws(call) for call in calls} == {draws(lambda: None)}


def test_a_search_over_a_semi_supervised_estimator_gets_the_pool_and_scores_only_labels():
    data = toy_data(3, 6, (16,))
    learner = dataeff.sklearn_learner(GridSearchCV(LabelSpreading(), {"gamma": [1, 5]}, cv=2))()
    search = Bench(learner).fit(data.train, unlabelled=data.test.items).model.estimator
    assert learner.uses_unlabelled and len(search.best_estimator_.X_) == 18 + 48 and search.best_score_ == 1


def test_adadelta_has_its_own_usual_rate_and_a_trial_says_so():
    assert [Recipe(epochs=1, optimizer=name).learning_rate for name in ("adam", "adadelta")] == [0.001, 1]
    texts = ["resnet(optimizer=adadelta)", "resnet(optimizer=adadelta, learning_rate=0.03)"]
    trials = dataeff.plan(datasets="digits", learners=texts, protocols="learning-curve(per_class=1)").trials
    assert [trial.combination.learner.instance.learning_rate for trial in trials] == [1, 0.03]


@pytest.mark.parametrize(
    ("older", "newer"), [(1.5, 2), (9, 10), ("1.9", "1.10"), (1, "1+2"), (1.25, 1.5), ("a", "b")]
)
def test_revisions_are_ordered_by_value(older, newer):
    assert revision_order(older) < revision_order(newer)


@pytest.mark.parametrize(
    "name", ["inputs", "cannot_take", "pool_features", "params_for_check", "transductive"]
)
def test_a_parameter_may_be_named_like_a_trait(name):
    mine = attrs.make_class(
        "Mine", {name: attrs.field(default=3, type=int)}, class_body={"fit": lambda _, task: Spy().fit(task)}
    )
    assert not dataeff.run(
        datasets="digits", learners={f"mine({name}=4)": mine}, protocols="learning-curve(per_class=1)"
    ).failed


@pytest.mark.slow
def test_records_from_before_a_parameter_match_its_default():
    def rows(**scope):
        boards = dataeff.leaderboard("mnist-strict", reference=True, **scope).boards
        return {row.label for board in boards for row in board.track.rows}

    assert rows(protocols="learning-curve(unlabelled=0)") == rows() and len(rows()) > 5


def test_dataeff_is_a_second_name():
    import dataeff as second
    from dataeff.frozen import FeatureCache

    assert second is dataeff and FeatureCache is dataeff.frozen.FeatureCache


def test_a_report_takes_a_files_name_as_its_dataset(cli):
    for name in ("a.csv", "b.csv"):
        write(
            name,
            "x,label\n"
            + "".join(f"{n % 2 + n / 100},{'ab'[n % 2]}\n" for n in range(20 + len(name) * (name < "b"))),
        )
        cli("run", "-d", name, "-l", "raw", "-p", "learning-curve(per_class=2)")
    assert "a.csv" in (text := cli("leaderboard", "-d", "a.csv").stdout) and "b.csv" not in text
