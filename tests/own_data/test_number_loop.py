"""The whole loop on numbers: intervals, saved models, reviews and what `assess` says."""

import pickle
import re

import attrs
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_regressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import cross_val_score

import dataeff_core as dataeff
from dataeff_core import HeldOut, InputError, as_data
from dataeff_own_data.assessing.expected import ExpectedR2

RIDGE = "columns(head=ridge)"


def rows_and_numbers(count, seed=0, noise=2.0):
    random = np.random.RandomState(seed)
    x = random.randn(count, 3)
    return x, 50 + x @ [8, -5, 3] + noise * random.randn(count)


def numbers(x, y, n_labelled=None, **options):
    is_labelled = np.arange(len(y)) < (len(y) if n_labelled is None else n_labelled)
    return as_data(x, np.where(is_labelled, y, np.nan), target="number", **options)


def share_within(intervals, y):
    return np.mean((intervals[:, 0] <= y) & (y <= intervals[:, 1]))


def assess(data, learner=RIDGE, **options):
    return dataeff.run("assess", datasets={"d": data}, learners=learner, quiet=True, **options).conclusion


@pytest.mark.slow
def test_the_loop_from_no_label_to_a_saved_model(cli):
    x, y = rows_and_numbers(150)
    pd.DataFrame(x.round(3), columns=list("abc")).assign(label="").to_csv("t.csv", index=False)
    first = cli("suggest", "-d", 'table(path="t.csv", target="number")', "-n", 30, "--out", "lists/1.csv")
    listed = pd.read_csv("lists/1.csv")
    assert (
        listed["guess"].isna().all() and 'table(labels="lists/1.csv", path="t.csv", target=' in first.stderr
    )
    listed["label"] = y[listed["item"] - 1].round(2)
    listed.loc[4, "label"] *= 10
    listed.to_csv("lists/1.csv", index=False)

    data = ["-d", 'table(path="t.csv", target="number", labels="lists")']
    cli("review", *data, "--head", "ridge", "-n", 3, "--out", "lists/review.csv")
    suspects = pd.read_csv("lists/review.csv")
    assert (suspects["item"][0], suspects["hint"][0]) == (listed["item"][4], "10 times too large?")
    suspects.loc[0, "label"] /= 10
    suspects.to_csv("lists/review.csv", index=False)

    cli("predict", *data, "--out", "p.csv")
    predicted = pd.read_csv("p.csv")
    truth = y[predicted["item"] - 1]
    assert list(predicted)[:6] == ["item", "label", "low", "high", "unfamiliar", "novelty"]
    assert len(predicted) == 120 and r2_score(truth, predicted["label"]) > 0.85
    assert share_within(predicted[["low", "high"]].to_numpy(), truth) > 0.8
    assert np.allclose(predicted["label"], predicted["label"].round(2))

    assert "no unlabelled item" in cli("fit", *data, "--out", "m.dataeff").stderr
    cli("predict", "--model", "m.dataeff", "--on", "t.csv", "--out", "again.csv")
    again = pd.read_csv("again.csv").set_index("item").loc[predicted["item"]]
    assert (
        again[["label", "low", "high"]].values.tolist() == predicted[["label", "low", "high"]].values.tolist()
    )


def test_a_learner_without_intervals_gets_them_from_its_held_out_errors():
    model = dataeff.fit(numbers(*rows_and_numbers(99)), LinearRegression())
    held = model.held_out()
    errors = np.sort(np.abs(held.guesses - held.labels))
    new, truth = rows_and_numbers(2000, seed=1)
    for level, rank in [(0.9, 90), (0.5, 50)]:
        intervals = model.intervals(new, level)
        assert np.allclose(intervals, model.predict(new)[:, None] + errors[rank - 1] * np.array([-1, 1]))
        assert share_within(intervals, truth) == pytest.approx(level, abs=0.1)
    assert np.ptp(model.intervals(new[:1], 0.9999)) > 2 * errors[-1]
    with pytest.raises(InputError, match="The level is a share"):
        model.intervals(new, 90)


def test_intervals_that_fail_on_new_groups_are_replaced():
    """Each group is one point measured five times, which a left-out label flatters."""
    random = np.random.RandomState(0)

    def measurements(n_groups):
        groups = np.repeat(np.arange(n_groups), 5)
        x = random.randn(n_groups, 40)[groups] + 0.01 * random.randn(len(groups), 40)
        return x, random.randn(n_groups)[groups] + 0.01 * random.randn(len(groups)), groups

    x, y, groups = measurements(20)
    new, truth, _ = measurements(100)
    assert share_within(dataeff.fit(numbers(x, y, groups=groups), RIDGE).intervals(new), truth) > 0.75


@pytest.mark.parametrize("learner", [RIDGE, "columns(head=knn)", LinearRegression()], ids=str)
def test_a_saved_or_pickled_model_answers_alike(learner):
    x, y = rows_and_numbers(60)
    model = dataeff.fit(numbers(x, 1e6 * y, 40), learner, out="m.dataeff")
    loaded = dataeff.load_model("m.dataeff", learner=None if isinstance(learner, str) else learner)
    for other in (loaded, pickle.loads(pickle.dumps(model))):
        assert other.rows(x) == model.rows(x) and is_regressor(other)
        assert np.array_equal(other.intervals(x, 0.7), model.intervals(x, 0.7))


def test_a_model_is_a_scikit_learn_regressor():
    x, y = rows_and_numbers(60)
    model = dataeff.fit(numbers(x, y), "columns")
    assert "ridge" in repr(model) and not hasattr(model, "predict_proba") and not hasattr(model, "classes_")
    assert model.score(x, y) == r2_score(y, model.predict(x))
    assert cross_val_score(clone(model), x, y, cv=2, scoring="r2", error_score="raise").min() > 0.85
    assert [row["unfamiliar"] for row in model.rows([x[0], 9 * np.ones(3)])] == [False, True]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_rounding_loses_little_at_any_scale(scale):
    x, y = rows_and_numbers(40)
    model = dataeff.fit(numbers(x, scale * y), RIDGE)
    written = model.rows(x).to_frame()[["label", "low", "high"]].to_numpy()
    exact = np.column_stack([model.predict(x), model.intervals(x)])
    assert 0 < np.abs(written - exact).max() < 0.01 * scale * 8


def test_what_cannot_apply_is_refused_with_the_reason():
    data = numbers(*rows_and_numbers(30), 20)
    with pytest.raises(InputError, match="never exactly right"):
        dataeff.predict(data, RIDGE, precision=0.9)
    with pytest.raises(InputError, match="the labels are numbers"):
        dataeff.suggest(data, RIDGE, find="high")
    with pytest.raises(InputError, match="margin takes only classes"):
        dataeff.suggest(data, RIDGE, "margin")
    with pytest.raises(InputError, match="the head consensus takes only classes"):
        dataeff.predict(data, "columns", head="consensus")
    with pytest.raises(InputError, match="3 or more labels"):
        dataeff.predict(numbers(*rows_and_numbers(30), 2))
    with pytest.raises(InputError, match="No score can be estimated from 9 labels"):
        assess(numbers(*rows_and_numbers(30), 9))


@pytest.mark.parametrize("n_labelled", [0, 1, 2, 3])
def test_suggest_works_from_the_first_label(n_labelled):
    rows = dataeff.suggest(numbers(*rows_and_numbers(40), n_labelled), n=6)
    assert len({row["item"] for row in rows} - {*range(n_labelled + 1)}) == 6
    assert all((row["guess"] == "") == (n_labelled < 3) for row in rows)


def test_a_wild_label_neither_hides_nor_spoils_the_review_of_the_others():
    x, y = rows_and_numbers(50)
    typed = y * np.r_[1e5, 0.1, 2.2, -1, np.ones(46)]
    rows = dataeff.review(numbers(x, typed), LinearRegression(), 50).to_frame().set_index("item")
    assert set(rows.index[:4]) == {1, 2, 3, 4}
    assert rows["hint"][[2, 3, 4]].tolist() == ["10 times too small?", "", "wrong sign?"]
    assert r2_score(y[rows.index - 1], rows["guess"]) > 0.9
    assert np.array_equal(rows["label_before"], typed[rows.index - 1])


def test_a_review_of_skewed_labels_finds_a_small_mistake_among_large_numbers():
    x, y = rows_and_numbers(60, noise=1)
    prices = np.exp(y / 6)
    slipped = np.argsort(prices)[15]
    prices[slipped] /= 10
    assert dataeff.review(numbers(x, prices), RIDGE, 1)[0]["item"] == slipped + 1


def test_assess_rests_its_figures_on_the_random_labels():
    chosen_by = np.where(np.arange(45) % 3, "herding", "random")
    x, y = rows_and_numbers(45)
    data = numbers(x, y, chosen_by=chosen_by)
    text, held = assess(data, repeats=1), dataeff.fit(data, RIDGE).held_out()
    assert sorted(held.labels) == sorted(y[::3]) and "15 labels that no selector chose" in text
    assert f"R² on new data: {r2_score(held.labels, held.guesses):.1%}" in text
    assert f"(MAE) is {mean_absolute_error(held.labels, held.guesses):.2f}" in text
    assert f"({round(15 * share_within(held.intervals, held.labels))} of 15)" in text
    assert "no better" not in text and "Caution" not in text


def test_assess_says_when_nothing_is_learnt_or_one_label_is_wild():
    x, y = rows_and_numbers(40)
    text = assess(numbers(x, np.random.RandomState(1).permutation(y)), repeats=1)
    assert "It is no better than always giving the mean" in text and "More labels: unclear" in text
    y[0] = 99999

    @attrs.frozen
    class Fifty:
        inputs, targets = ("vectors",), ("number",)

        def fit(self, task):
            return self

        def predict(self, items):
            return np.full(len(items), 50.0)

    assert "the label 99999 is so far from its guess" in assess(numbers(x, y), {"fifty": Fifty}, repeats=1)


@pytest.mark.slow
def test_assess_compares_the_heads_for_numbers():
    text = assess(numbers(*rows_and_numbers(30), 20), (), repeats=1, protocols="cv-curve(sizes=all, folds=2)")
    assert {"ridge", "knn", "forest", "gaussian-process", "blend"} <= set(re.findall(r"[\w-]+", text))


@pytest.mark.parametrize(("count", "r2"), [(12, 0.8), (40, 0.3), (40, 0.9)])
def test_the_interval_of_r2_covers_the_true_one(count, r2):
    random, is_covered, widths = np.random.RandomState(0), [], []
    for _ in range(200):
        guesses = np.sqrt(r2) * random.randn(count)
        labels = guesses + np.sqrt(1 - r2) * random.laplace(scale=0.5**0.5, size=count)
        low, high = ExpectedR2.of(HeldOut(labels, guesses, np.ones((count, 1)), np.arange(count))).interval()
        is_covered.append(low <= r2 <= high)
        widths.append(np.log((1 - low) / (1 - high)))
    assert np.mean(is_covered) > 0.94 and np.mean(widths) < 12 / np.sqrt(count)
