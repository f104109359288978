"""The whole loop on tags: lists that read back, saved models, reviews and what `assess` says."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

import dataeff_core as dataeff
from dataeff_core import HeldOut, InputError, as_data
from dataeff_own_data.assessing.expected import ExpectedScore

NAMES = ["urgent", "billing", "login"]


def rows_and_tags(count, seed=0, noise=0.15):
    random = np.random.RandomState(seed)
    tags = random.rand(count, 3) < [0.4, 0.3, 0.15]
    return tags + noise * random.randn(count, 3), tags


def named(tags):
    return [[name for name, has in zip(NAMES, row, strict=True) if has] for row in tags]


def tagged(x, tags, n_labelled=None, **options):
    labels = named(tags)[:n_labelled]
    return as_data(x, labels + [None] * (len(x) - len(labels)), target="tags", classes=NAMES, **options)


def assess(data, learner="columns", **options):
    return dataeff.run("assess", datasets={"d": data}, learners=learner, quiet=True, **options).conclusion


@pytest.mark.slow
def test_the_loop_from_no_label_to_predictions_that_read_back(cli):
    _, tags = rows_and_tags(140)
    words = np.random.RandomState(0).choice(
        ["parcel", "hello", "monday", "thanks", "please", "again"], (140, 3)
    )
    texts = [
        " ".join([*names, *others, f"n{n}"])
        for n, (names, others) in enumerate(zip(named(tags), words, strict=True))
    ]
    pd.DataFrame({"text": texts}).to_csv("t.csv", index=False)
    table = f'table(path="t.csv", target="tags", separator="|", classes={NAMES}'
    cli("suggest", "-d", f"{table})", "-l", "tfidf", "-n", 60, "--out", "lists/1.csv")
    listed = pd.read_csv("lists/1.csv")
    listed["label"] = ["|".join(names) or "[]" for names in named(tags[listed["item"] - 1])]
    listed.to_csv("lists/1.csv", index=False)

    data = ["-d", f'{table}, labels="lists")', "-l", "tfidf"]
    assert "no text and no unlabelled item" in cli("fit", *data, "--out", "m.dataeff").stderr
    cli("predict", "--model", "m.dataeff", "--on", "t.csv", "--out", "p.csv")
    cells = pd.read_csv("p.csv")["label"].tolist()
    assert {"[]", "urgent|billing"} <= set(cells)
    given = [[name in cell.split("|") for name in NAMES] for cell in cells]
    assert f1_score(tags, given, average="micro") > 0.9

    pd.read_csv("p.csv").assign(checked="x").to_csv("p.csv", index=False)
    as_labels = dataeff.review(f'{table}, labels="p.csv")', "tfidf", 140)
    assert {row["item"]: row["label"] for row in as_labels} == dict(enumerate(cells, 1))


@pytest.mark.parametrize("learner", [None, "columns(head=mteb-knn)", LinearSVC()], ids=str)
def test_a_saved_or_pickled_model_answers_alike(learner):
    x, tags = rows_and_tags(60)
    model = dataeff.fit(tagged(x, tags, 40), learner, out="m.dataeff")
    loaded = dataeff.load_model("m.dataeff", learner=None if isinstance(learner, str) else learner)
    assert np.mean(model.predict(x) == tags) > 0.9 and model.predict_names(x) == named(model.predict(x))
    for other in (loaded, pickle.loads(pickle.dumps(model))):
        assert other.rows(x) == model.rows(x) and other.classes == tuple(NAMES)


def test_a_model_is_a_multi_label_classifier_of_scikit_learn():
    x, tags = rows_and_tags(80)
    model = dataeff.Predictor("columns", target="tags").fit(x, tags.astype(int))
    assert is_classifier(model) and model.predict_proba(x).shape == tags.shape
    assert model.score(x, tags) == np.all(model.predict(x) == tags, axis=1).mean()
    frame = pd.DataFrame(tags, columns=NAMES)
    with_names = clone(model).fit(x, frame)
    for form in (frame, frame.iloc[:, ::-1], named(tags), tags):
        assert with_names.score(x, form) == np.all(with_names.predict(x) == tags, axis=1).mean() > 0.5
    for scoring in ("f1_micro", "roc_auc"):
        assert cross_val_score(clone(model), x, tags, cv=2, scoring=scoring, error_score="raise").min() > 0.9
    with pytest.raises(InputError, match="Only numbers have intervals"):
        model.intervals(x)


def test_a_row_tells_how_sure_each_tag_is():
    model = dataeff.fit(tagged(*rows_and_tags(60)))
    item = [[1.0, 0.45, 0.0]]
    [row], [probabilities], [given] = model.rows(item), model.predict_proba(item), model.predict(item)
    assert row["confidence"] == pytest.approx(
        np.where(given, probabilities, 1 - probabilities).prod(), abs=1e-4
    )
    assert row["tag_confidences"].startswith(f"urgent {probabilities[0]:.2f}")
    assert row["next_tag"] == ("login" if given[1] else "billing")
    assert not row["unfamiliar"] and model.rows([[9.0, -9.0, 9.0]])[0]["unfamiliar"]


def test_a_sure_set_of_tags_keeps_the_precision(caplog):
    model = dataeff.fit(tagged(*rows_and_tags(300, noise=0.35)))
    new, truth = rows_and_tags(2000, seed=1, noise=0.35)
    is_right = np.all(model.predict(new) == truth, axis=1)
    is_sure = model.rows(new, precision=0.87).to_frame()["sure"]
    assert is_right.mean() < 0.87 <= is_right[is_sure].mean() and is_sure.mean() > 0.1
    few = dataeff.predict(tagged(*rows_and_tags(40), 20), precision=0.9)
    assert not any(row["sure"] for row in few) and "needs 29 tested labels, and there are 20" in caplog.text


def test_find_lists_the_items_of_a_tag():
    x, tags = rows_and_tags(200)
    data = tagged(x, tags, 50)
    assert all(tags[row["item"] - 1, 2] for row in dataeff.suggest(data, n=10, find="Login"))
    with pytest.raises(InputError, match="Did you mean 'login'"):
        dataeff.suggest(data, find="logn")
    tags[:, 2] = False
    with pytest.raises(InputError, match="The tag 'login' has no label yet"):
        dataeff.suggest(tagged(x, tags, 50), find="login")


def test_suggest_needs_neither_labels_nor_names():
    assert len(dataeff.suggest(as_data(rows_and_tags(30)[0], target="tags"), n=6)) == 6


def test_review_names_the_missing_and_the_wrong_tag():
    x, tags = rows_and_tags(80)
    forgotten, added = np.flatnonzero(tags[:, 1])[0], np.flatnonzero(~tags.any(1))[0]
    tags[forgotten, 1], tags[added, 0] = False, True
    rows = dataeff.review(tagged(x, tags), n=2)
    found = {row["item"] - 1: (row["missing"], row["doubtful"]) for row in rows}
    assert found == {forgotten: ("billing", ""), added: ("", "urgent")}


def test_assess_gives_the_f1_of_the_random_labels_and_of_each_tag():
    data = tagged(*rows_and_tags(90, noise=0.4), chosen_by=np.where(np.arange(90) % 2, "herding", "random"))
    text, held = assess(data, repeats=1), dataeff.fit(data, "columns").held_out()
    assert "45 labels that no selector chose" in text and "guessing" not in text
    assert f"micro F1 on new data: {f1_score(held.labels, held.guesses, average='micro'):.1%}" in text
    by_tag = f1_score(held.labels, held.guesses, average=None)
    assert dict(re.findall(r"'(\w+)': (\d+%) F1", text)) == {
        n: f"{f1:.0%}" for n, f1 in zip(NAMES, by_tag, strict=True)
    }


def test_assess_says_when_nothing_is_learnt():
    data = tagged(rows_and_tags(60, seed=1)[0], rows_and_tags(60)[1])
    assert "It is no better than guessing the commonest tags" in assess(data, repeats=1)


def test_the_interval_of_f1_covers_the_true_one_although_an_items_mistakes_go_together():
    random, is_covered = np.random.RandomState(0), []

    def answers(count):
        labels = random.rand(count, 12) < 0.25
        is_flipped = (random.rand(count, 12) < 0.5) & (random.rand(count, 1) < 0.3)
        return HeldOut(labels, labels ^ is_flipped, labels.astype(float), np.arange(count))

    many = answers(20_000)
    truth = f1_score(many.labels, many.guesses, average="micro")
    for _ in range(200):
        low, high = ExpectedScore.micro_f1(answers(25)).interval()
        is_covered.append(low <= truth <= high)
    assert 0.91 < np.mean(is_covered) < 0.995
