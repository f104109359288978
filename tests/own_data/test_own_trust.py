"""What a user can rely on: labels are never lost, scores are honest, and a saved model stays the same."""

import csv
import json
import re
import shutil
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest
from conftest import DATAEFF, ROOT, shell, write
from PIL import Image
from scipy import stats
from test_own_data import put
from test_own_loop import bar, blobs, rows_of

import dataeff_core as dataeff
from dataeff_core import HeldOut, InputError, as_data
from dataeff_own_data.applying.trust import Novelty, sure_threshold
from dataeff_own_data.assessing.winner import Expected


def write_table(count=40, labelled=18, spread=0.1):
    x, labels = blobs(count, labelled, spread)
    lines = (f"{u},{v},{w},{kind or ''}\n" for (u, v, w), kind in zip(x, labels, strict=True))
    write("t.csv", "u,v,w,label\n" + "".join(lines))


def write_bars(count=12):
    for n in range(count):
        kind = ("flat", "tall")[n % 2]
        put(f"x/{kind if n < 8 else 'unlabelled'}/{n}.png", bar(kind, n))


@pytest.mark.parametrize("selector", [None, "random", "margin", "coreset"])
@pytest.mark.parametrize("kind", ["images", "rows", "texts"])
def test_no_list_has_two_copies_of_one_item(kind, selector):
    random = np.random.RandomState(0)
    originals, sources = random.rand(12, 64), np.r_[0:4, 4 + np.arange(80) % 8]
    items = originals[sources] + 0.005 * random.randn(84, 64) * (np.arange(84) % 3 > 0)[:, None]
    items[:, 0] *= 1e-33  # an encoder's dead dimension, whose square is 0 in float32
    if kind == "texts":
        words = ["".join(random.choice(list("abcdefgh  "), 40)) for _ in originals]
        items = [(words[s].upper() if n % 3 else words[s]) + "!" * (n % 5) for n, s in enumerate(sources)]
    data = as_data(
        items.reshape(84, 8, 8).clip(0, 1) if kind == "images" else items, [0, 1, 0, 1] + [None] * 80
    )
    for count in (6, 20):
        rows = dataeff.suggest(data, "tfidf" if kind == "texts" else "raw", selector, count)
        assert len({sources[row["item"] - 1] for row in rows}) == len(rows) == min(count, 8)


def test_a_list_shows_texts_as_text_and_comes_back_with_how_they_were_chosen():
    texts = [f"={'card lost' if n % 2 else 'refund, please'}\n{n * 7919:x} {n**5:o} 🙂" for n in range(30)]
    with open("t.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["body", "label"], *([text, ""] for text in texts)])
    Path("lists").mkdir()
    dataset = "table(path='t.csv', text=body, labels=lists)"
    dataeff.suggest(dataset, "tfidf", "coreset", 9, out="lists/1.csv")
    rows = rows_of("lists/1.csv")
    assert all(row["body"] == "'" + texts[int(row["item"]) - 1] for row in rows)
    assert [row["chosen_by"] for row in rows] == ["coreset", "random", "coreset"] * 3
    with open("lists/1.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [rows[0], *((row | {"label": "card" in row["body"]}).values() for row in rows)]
        )
    model = dataeff.fit(dataset, "tfidf")
    assert (model.n_chosen, len(model.held_out().labels)) == (6, 3)
    assert model.predict(["I lost my card", "a refund"]).tolist() == ["True", "False"]


def assessed(data):
    return str(dataeff.run("assess", datasets={"mine": data}, learners="raw", repeats=1, quiet=True))


def figures(text):
    return [float(n) for n in re.search(r"new data: (.*)% \(95% interval (.*) to (.*)%", text).groups()]


def test_assess_estimates_from_random_labels_alone():
    x = np.random.RandomState(0).randn(900, 2)
    y = x[:, 0] + 0.3 * np.random.RandomState(1).randn(900) > 0  # the best rule is right on 90.7%
    is_hard, is_drawn = abs(x[:, 0]) < 0.15, np.arange(900) < 60
    chosen_by = np.where(is_drawn, "random", "margin")
    text = assessed(as_data(x, np.where(is_hard | is_drawn, y, None), chosen_by=chosen_by))
    _, low, high = figures(text)
    assert 70 < low < 90.7 < high and "rests on 60 labels" in text and text.startswith("Best learner")
    text = assessed(as_data(x, np.where(is_hard, y, None), chosen_by=["margin"] * 900))
    assert "No score can be estimated" in text and "Expected" not in text


def test_equal_rows_of_categories_are_separate_observations():
    x = np.c_[np.arange(60) % 2, np.arange(60) // 2 % 2]
    score, low, _ = figures(assessed(as_data(x, x[:, 0])))
    assert score == 100 and low == pytest.approx(
        100 * stats.binomtest(60, 60).proportion_ci(method="wilson").low, abs=0.1
    )


def test_assess_names_a_class_that_is_hardly_ever_found():
    x, labels = blobs(60, 60, 0.1)
    labels[:18:3] = ["rare"] * 6
    assert re.search(
        r"classes:\n  'rare': \d+% recall \([0-2] of 6\), confused with 'a'", assessed(as_data(x, labels))
    )


def test_the_interval_counts_groups_whose_answers_go_together():
    random, groups, covered = np.random.RandomState(0), np.arange(200) // 10, []
    for _ in range(300):
        hits, labels = random.rand(200) < random.beta(0.8, 0.2, 20)[groups], groups % 2
        low, high = Expected.of(HeldOut(labels, labels ^ ~hits, None, groups), 2).interval()
        covered.append(low <= 0.8 <= high)
    assert np.mean(covered) > 0.92


@pytest.mark.parametrize(("count", "found"), [(150, 0.2), (600, 0.5)])
def test_the_threshold_for_sure_predictions_keeps_the_precision(count, found):
    """A confidence c, uniform from 0.7 to 1, is right that often: the precision above t is (1 + t) / 2."""
    random, thresholds = np.random.RandomState(0), []
    for _ in range(100):
        confidences = random.uniform(0.7, 1, count)
        labels = (random.rand(count) > confidences).astype(int)
        held = HeldOut(labels, 0 * labels, np.c_[confidences, 1 - confidences], np.arange(count))
        thresholds.append(sure_threshold(held, 0.9))
    assert np.mean(np.array(thresholds) < 0.8) <= 0.05 and np.mean(np.isfinite(thresholds)) > found


def test_too_few_labels_make_nothing_sure_and_the_notice_counts_what_is_missing(cli):
    write_table(100, 30)
    done = cli("predict", "-d", "t.csv", "-l", "raw", "--precision", 0.95)
    assert "at least 29 more" in done.stderr and not any(
        line.endswith("True") for line in done.stdout.split()
    )
    write_table(100, 59)
    assert np.mean([row["sure"] for row in dataeff.predict("t.csv", "raw", precision=0.95)]) > 0.8
    assert "such as 0.95" in cli("predict", "-d", "t.csv", "--precision", 95, status=2).stderr


def test_review_finds_wrong_labels_and_its_list_corrects_them(cli):
    write_table(45, 45)
    write("wrong.csv", "item,label\n4,b\n20,c\n33,a\n")
    cli("review", "-d", "table(path='t.csv', labels='wrong.csv')", "-l", "raw", "-n", 3, "-o", "r.csv")
    found = {(row["item"], row["label"], row["guess"]) for row in rows_of("r.csv")}
    assert found == {("4", "b", "a"), ("20", "c", "b"), ("33", "a", "c")}


def test_novelty_is_the_distance_to_the_nearest_item_and_its_class_mean():
    x, labels = np.random.RandomState(0).randn(30, 4), np.arange(30) % 3

    def by_hand(new, rows):
        means = [x[[r for r in rows if labels[r] == label]].mean(0) for label in range(3)]
        return min(np.linalg.norm(new - x[r]) + np.linalg.norm(new - means[labels[r]]) for r in rows)

    usual = max(by_hand(x[n], [r for r in range(30) if r != n]) for n in range(30)) * 33 / 30
    assert Novelty.of(x, labels).measure(x[:1] + 2)[0] == pytest.approx(by_hand(x[0] + 2, range(30)) / usual)


@attrs.frozen
class Stripes(dataeff.FrozenLearner):
    """To this encoder every image, noise too, is exactly like a flat or a tall bar."""

    def encode(self, images, device):
        return np.sign(images[:, 0, 16].mean(1, keepdims=True) - images[:, 0, :, 16].mean(1, keepdims=True))


@pytest.mark.parametrize("learner", ["raw", Stripes])
def test_noise_is_unfamiliar(learner):
    write_bars()
    put("x/unlabelled/noise.png", np.random.RandomState(0).randint(256, size=(32, 32)).astype(np.uint8))
    assert [row["item"] for row in dataeff.predict("x", learner) if row["unfamiliar"]] == [
        "unlabelled/noise.png"
    ]


@pytest.mark.parametrize(
    "learner",
    ["raw(head=graph)", "raw(head=tune(probe, kernel))", "logistic", "nearest-neighbour", "mlp(epochs=2)"],
)
def test_a_saved_model_answers_alike_without_the_training_files(learner, monkeypatch):
    write_bars()
    model = dataeff.fit("folder(path=x, size=8)", learner, out="m.dataeff")
    shutil.move("x/unlabelled", "new"), shutil.rmtree("x")
    if learner.startswith("mlp"):
        monkeypatch.setattr("dataeff_core.nn.trainer.Trainer.step", None)  # it must not train again
    loaded, paths = dataeff.load_model("m.dataeff"), sorted(Path("new").iterdir())
    assert loaded.rows("new") == model.rows("new") and loaded.classes_.tolist() == ["flat", "tall"]
    pictures = list(map(Image.open, paths))
    for given in (paths, list(map(str, paths)), pictures, np.array(pictures)):
        assert loaded.predict(given).tolist() == model.predict("new").tolist()


HEAD = """
import attrs, numpy as np
from dataeff_core import hookimpl

@attrs.frozen
class Noisy:
    inputs, revision = ("vectors",), 1
    noise: float = 0.0

    def fit(self, task):
        x, y = task.train.items, task.train.labels
        means = np.array([x[y == c].mean(0) for c in range(task.n_classes)])
        means += self.noise * np.random.RandomState(task.seed).randn(*means.shape)
        return type("Model", (), {"predict": lambda _, new: (new @ means.T).argmax(1)})()

@hookimpl
def dataeff_learners():
    return {"noisy": Noisy}
"""


def test_a_strangers_head_is_saved_and_a_missing_or_revised_one_is_named(cli):
    write_table(), write("head.py", HEAD)
    method = ["-d", "t.csv", "-l", "raw(head=noisy(noise=2))", "--plugin", "head.py"]
    cli("fit", *method, "--out", "m.dataeff")
    command = ["predict", "--model", "m.dataeff", "--on", "t.csv"]
    assert (
        shell(*DATAEFF, *command, "--plugin", "head.py").stdout
        == cli("predict", *method, "--on", "t.csv").stdout
    )
    assert "--plugin" in cli(*command, status=2).stderr
    write("head.py", HEAD.replace('",), 1', '",), 2'))
    assert "has been revised" in cli(*command, "--plugin", "head.py", status=2).stderr


def test_an_estimator_is_a_learner_and_is_given_again_on_loading():
    from sklearn.naive_bayes import GaussianNB

    x, labels = blobs(30, 30)
    dataeff.fit(as_data(x, labels), GaussianNB(), out="m.dataeff")
    with pytest.raises(InputError, match="learner="):
        dataeff.load_model("m.dataeff")
    found = dataeff.load_model("m.dataeff", learner=GaussianNB()).predict_proba(x)
    assert np.allclose(found, GaussianNB().fit(x, labels).predict_proba(x), atol=1e-4)


SAMPLE = ROOT / "tests/models/format-1.dataeff"


def test_a_model_of_format_1_still_answers_as_it_did():
    """It was fitted by raw(head=nearest-mean) on rows whose label says whether they are recent and dear."""
    model = dataeff.load_model(SAMPLE)
    rows = [
        {"Day": "25/03/2024", "price": "1.200,5", "shop": "b"},
        {"Day": "01/02/2024", "price": None, "shop": "a"},
    ]
    assert model.predict(rows).tolist() == ["new", "old"] and model.predict(rows[0]).tolist() == ["new"]
    assert model.predict_proba(rows)[:, 0] == pytest.approx([0.986, 0.122], abs=1e-3)


def test_a_damaged_or_newer_file_is_refused_and_nothing_is_unpickled():
    content, random = SAMPLE.read_bytes(), np.random.RandomState(0)
    row = {"day": "25/03/2024", "price": 3, "shop": "b"}
    right = dataeff.load_model(SAMPLE).predict_proba(row)
    for place in random.randint(len(content), size=20):
        Path("m").write_bytes(content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        try:
            assert np.array_equal(dataeff.load_model("m").predict_proba(row), right)
        except InputError as error:
            assert "damaged" in str(error)
    arrays = dict(np.load(SAMPLE))
    newer = json.dumps(json.loads(arrays["model"].tobytes()) | {"format": 2}).encode()
    for change, message in [
        ({"model": np.frombuffer(newer, "u1")}, "format 2"),
        ({"items": [sys.exit]}, "pickled"),
    ]:
        np.savez("m.npz", **arrays | change)
        with pytest.raises(InputError, match=message):
            dataeff.load_model("m.npz")


def test_a_default_learner_is_named_and_results_print_readably(caplog):
    data = as_data(*blobs(12, 9))
    rows = dataeff.predict(data)
    assert "The learner is columns" in caplog.text and "<td>a</td>" in rows._repr_html_()
    assert repr(data) == "<Data: vectors of shape (3,); 6 train, 3 test, 3 unlabelled; 3 classes: a, b, c>"
    assert data.to_frame()["label"].value_counts().to_dict() == {"a": 3, "b": 3, "c": 3}
