"""From a few labels to an answer: assess, suggest and predict."""

import csv
import re
from pathlib import Path

import attrs
import numpy as np
import pytest
from conftest import Spy, stored, write
from PIL import Image
from test_own_data import put

import dataeff_core as dataeff
from dataeff_core import Bench, Data, InputError, Samples, as_data
from dataeff_core.store.naming import method_of
from dataeff_own_data.assessing.expected import ExpectedScore, optimism
from dataeff_protocols import BudgetCurve, CvCurve, LearningCurve


def bar(kind, seed):
    pixels = np.random.RandomState(seed).randint(50, size=(8, 8)).astype(np.uint8)
    pixels[3:5] += 200
    return pixels if kind == "flat" else pixels.T


def rows_of(path):
    with open(path, encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def fill_in(path, label_of):
    items = [row["item"] for row in rows_of(path)]
    write(path, "item;label\n" + "".join(f"{item};{label_of(item)}\n" for item in items))
    return items


def blobs(count, labelled, spread=0.3):
    kinds = np.arange(count) % 3
    x = np.eye(3)[kinds] + spread * np.random.RandomState(0).randn(count, 3)
    return x, ["abc"[kind] if row < labelled else None for row, kind in enumerate(kinds)]


@pytest.mark.slow
def test_a_folder_goes_from_no_labels_to_predictions(cli):
    for n in range(16):
        put(f"x/={n} é {(kind := ('flat', 'tall')[n % 2])}.png", bar(kind, n))
    files, seen = [], set()
    assert "dataeff suggest" in cli("run", "assess", "-d", "folder(path=x)", status=2).stderr
    for turn in range(2):
        command = ["suggest", "-d", f"folder(path=x, size=8, labels={files})", "-l", "raw", "-n", 4, "--out"]
        out = f"x/round{turn}.csv"
        assert "The selector" in cli(*command, out).stderr
        items = fill_in(out, lambda item: "'=1+1" if "flat" in item else "tall")
        assert all(item.startswith("'=") for item in items) and not seen & set(items)
        assert "overwrite an input" in cli(*command, out, status=2).stderr
        files.append(out), seen.update(items)
    sheet = np.asarray(Image.open("x/round1.png").convert("L"))
    assert [sheet[124, 20 + 200 * place] > 128 for place in range(4)] == ["flat" in item for item in items]
    command = ["predict", "-d", f"folder(path=x, size=8, labels={files})", "-l", "logistic"]
    cli(*command, "--out", "p.csv"), cli(*command, "--out", "p.csv")
    rows = rows_of("p.csv")
    assert len(rows) == 8 and not seen & {row["item"] for row in rows}
    assert all(
        (row["label"] == "'=1+1") == ("flat" in row["item"]) and float(row["confidence"]) > 0.8
        for row in rows
    )
    put("new/deeper/a.png", np.kron(bar("tall", 99), np.ones((3, 3), np.uint8)))
    assert cli(*command, "--on", "new").stdout.splitlines()[1].startswith("deeper/a.png,tall,0.9")
    assert "overwrite an input" in cli(*command, "--out", files[0], status=2).stderr
    assert not Path("results.json").exists()


def test_a_table_is_labelled_and_predicted_by_row_number(cli):
    x, labels = blobs(60, 18, 0.1)
    write(
        "t.csv",
        "u,v,w,Kind\n" + "".join(f"{u},{v},{w},{k or ''}\n" for (u, v, w), k in zip(x, labels, strict=True)),
    )
    cli("suggest", "-d", "table(path='t.csv', label=Kind)", "-l", "raw", "-n", 5, "-o", "n.csv")
    for row in rows_of("n.csv"):
        assert list(row) == ["item", "label", "guess", "chosen_by", "u", "v", "w"]
        assert (
            float(row["v"]) == x[int(row["item"]) - 1, 1]
            and row["guess"] == "abc"[(int(row["item"]) - 1) % 3]
        )
    asked = {int(item) for item in fill_in("n.csv", lambda item: "ABC"[(int(item) - 1) % 3])}
    dataset = "table(path='t.csv', label=Kind, labels='n.csv')"
    found = {row["item"]: row["label"] for row in dataeff.predict(dataset, "raw")}
    assert found == {row: "abc"[(row - 1) % 3] for row in set(range(19, 61)) - asked} and len(found) == 37
    new = write("new.tsv", "W\tnote\tV\tU\n1\tx\t0\t0\n0\ty\t1\t\n")
    rows = dataeff.predict(dataset, "nearest-neighbour", new)
    assert [(row["item"], row["label"]) for row in rows] == [(1, "c"), (2, "b")]
    with pytest.raises(InputError, match="lack the column 'w'"):
        dataeff.predict(dataset, "raw", write("few.csv", "u,v\n1,0"))
    with pytest.raises(InputError, match="takes only images"):
        dataeff.fit(dataset, "cnn1")


def test_fit_uses_every_label_and_agrees_with_predict():
    from sklearn.linear_model import LogisticRegression

    x, labels = blobs(40, 30)
    data, learner = as_data(x, labels), dataeff.sklearn_learner(LogisticRegression(tol=1e-8))
    model, by_hand = dataeff.fit(data, learner), LogisticRegression(tol=1e-8).fit(x[:30], labels[:30])
    assert model.classes == ("a", "b", "c") and model.predict(x).tolist() == by_hand.predict(x).tolist()
    assert np.allclose(model.probabilities(), by_hand.predict_proba(x[30:]), atol=1e-3)
    confidences = [row["confidence"] for row in dataeff.predict(data, learner)]
    assert np.allclose(confidences, model.probabilities().max(1), atol=1e-4)


def test_new_images_get_the_scale_of_the_dataset():
    levels = np.repeat([100, 110, 200, 210], 4).reshape(4, 2, 2).astype(np.uint16)
    model = dataeff.fit(as_data(10 * levels, ["dim", "dim", "bright", "bright"]), "nearest-neighbour")
    assert model.predict(10 * levels[:2]).tolist() == ["dim", "dim"]


def planned(data, protocol):
    return [
        t.point for t in dataeff.plan(datasets={"mine": data}, learners="logistic", protocols=protocol).trials
    ]


def test_all_is_the_largest_size_of_any_curve():
    data = as_data(*blobs(40, 40))
    counts = np.bincount(data.train.labels)
    assert planned(data, "learning-curve(per_class=[all, 2], validation=1)") == [
        {"per_class": n} for n in (2, min(counts) - 1)
    ]
    assert planned(data, "cv-curve(sizes=[32, all])") == [{"size": 32}]
    assert planned(data, "fixed-subset(sizes=all)") == [{"size": sum(counts)}]
    assert planned(data, "budget-curve(labels=all, pool=20)") == [{"labels": 20}]


def test_groups_that_cannot_fill_the_folds_are_refused_at_planning():
    x, labels = blobs(36, 36)
    with pytest.raises(InputError, match="4 groups do not fill 5 folds; use folds=4"):
        planned(as_data(x, labels, np.arange(36) % 4), "cv-curve(sizes=10)")
    groups = ["ann" if label == "b" else f"p{row % 7}" for row, label in enumerate(labels)]
    with pytest.raises(InputError, match="class 'b' lies in the group 'ann'"):
        planned(as_data(x, labels, groups), "cv-curve(sizes=10)")


def test_cv_curve_takes_data_with_no_test_set_and_unequal_groups():
    groups = np.repeat([0, 1, 2], [12, 4, 2])
    data, spy = Data("ab", Samples(groups[:, None] * 1.0, np.arange(18) % 2, groups), None), Spy()
    [point] = planned(data, "cv-curve(sizes=all, folds=3)")
    CvCurve(folds=3).run(data, point, Bench(spy))
    assert sorted(len(task.train) for task in spy.tasks) == [6, 14, 16]


@pytest.mark.parametrize(
    ("protocol", "point"),
    [
        (CvCurve(unlabelled="all"), {"size": 6}),
        (LearningCurve(unlabelled="all"), {"per_class": 1}),
        (BudgetCurve(), {"labels": 9}),
    ],
)
def test_unlabelled_items_of_a_tested_group_stay_out_of_the_pool(protocol, point):
    groups = np.arange(60) % 10
    data = as_data(np.c_[groups, np.arange(60)], blobs(60, 40)[1], groups)
    protocol.run(data, point, bench := Bench(spy := Spy(), keep=True))
    for task, fitted in zip(spy.tasks, bench.fits, strict=True):
        assert set(task.unlabelled[:, 0]) == set(range(10)) - set(fitted.tested[0][0].images[:, 0])
        assert task.unlabelled[:, 1].max() >= 40


def test_blank_images_from_any_reader_get_a_notice(caplog):
    blank = Samples(np.zeros((8, 1, 4, 4), np.uint8), np.arange(8) % 2)
    planned(Data("ab", blank, blank), "fixed-subset(sizes=4)")
    assert "All 8 training items are alike" in caplog.text
    half = attrs.evolve(blank, items=np.array([bar("flat", n)[None] * (n % 2) for n in range(8)]))
    planned(Data("ab", half, half), "fixed-subset(sizes=4)")
    assert "50% of the training images are blank" in caplog.text


@pytest.mark.slow
def test_assess_picks_its_own_protocol_and_learners_and_reports_the_best():
    x, labels = blobs(60, 48, 0.5)
    result = dataeff.run(
        "assess", datasets={"mine": as_data(x, labels, np.arange(60) % 4)}, repeats=1, jobs=1, quiet=True
    )
    assert not result.failed and {r["protocol"]["params"]["folds"] for r in stored()} == {4}
    scores = {}
    for record in stored():
        if record["point"]["size"] == 36:
            scores.setdefault(method_of(record), []).append(record["metrics"]["balanced_accuracy"])
    best = max(np.mean(found) for found in scores.values())
    name = re.search(r"Best learner for mine: (.*)\.", result.conclusion)[1]
    expected, low, high = map(
        float, re.search(r"new data: (.*)% \(95% interval (.*) to (.*)%", result.conclusion).groups()
    )
    assert len(scores) >= 4 and np.mean(scores[name]) == best and str(result) == result.conclusion
    assert low < expected <= round(100 * best, 1) < high
    assert high - low > 200 * 1.96 * np.sqrt(
        best * (1 - best) / 48
    )  # wider than for one learner fixed beforehand


def test_assess_uses_a_given_test_set_and_drops_a_learner_that_cannot_be_had(monkeypatch, caplog):
    def offline(*_):
        raise InputError("No network.")

    monkeypatch.setattr("dataeff_pretrained.Backbone.weights_digest", offline)
    images, labels = np.array([bar(("flat", "tall")[n % 2], n) for n in range(20)]), np.arange(20) % 2
    data = as_data(images[:16], labels[:16], test=(images[16:], labels[16:]))
    trials = dataeff.plan("assess", datasets={"mine": data}, repeats=1).trials
    assert "Skipped backbone" in caplog.text and {trial.point["labels"] for trial in trials} == {2, 4, 8, 16}
    assert {"patches", "outline"} < {trial.combination.learner.entry.name for trial in trials}
    with pytest.raises(InputError, match="made for your data"):
        dataeff.plan("assess")


@pytest.mark.slow
def test_the_expected_score_of_a_lucky_winner_is_that_of_its_equals():
    """Eight learners are each right 70% of the time, on 128 items."""
    random, raw, expected, covered = np.random.RandomState(0), [], [], []
    for _ in range(200):
        by_block = random.binomial(4, 0.7, (8, 32)) / 4
        best = by_block[by_block.mean(1).argmax()]
        low, high = ExpectedScore(best.mean(), 128).interval(rivals=8)
        raw.append(best.mean()), expected.append(best.mean() - optimism(by_block))
        covered.append(low <= 0.7 <= high)
    assert np.mean(raw) > 0.75 and abs(np.mean(expected) - 0.7) < 0.01 and np.mean(covered) >= 0.95


@attrs.frozen
class Copier:
    """Reads the label off the first pixel."""

    def fit(self, task):
        return self

    def predict(self, images):
        return images[:, 0, 0, 0].astype(int)


@attrs.frozen
class LateCopier(Copier):
    def fit(self, task):
        return self if len(task.train.labels) >= 16 else Spy().fit(task)


@pytest.mark.slow
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_assess_settles_a_tie_by_the_smaller_sizes(names):
    images, labels = np.random.RandomState(0).rand(40, 4, 4), np.arange(40) % 2
    images[:, 0, 0] = labels
    data = as_data(images, labels)
    learners = dict(sorted(zip(names, (Copier, LateCopier), strict=True)))
    result = dataeff.run("assess", datasets={"mine": data}, learners=learners, jobs=1, quiet=True)
    assert f"Best learner for mine: {names[0]}" in result.conclusion
    assert f"cannot tell it from {names[1]}" in result.conclusion
