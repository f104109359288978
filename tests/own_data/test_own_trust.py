"""What a user can rely on: lists, scores, reviews and flags are honest."""

import csv
import re
from pathlib import Path

import attrs
import numpy as np
import pytest
from conftest import write
from scipy import stats
from test_own_data import put
from test_own_loop import bar, blobs, rows_of

import dataeff_core as dataeff
from dataeff_core import HeldOut, as_data
from dataeff_own_data.applying.novelty import FeatureNovelty
from dataeff_own_data.assessing.expected import ExpectedScore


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


@pytest.mark.slow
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
    assert "More labels: worth it" in text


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
        low, high = ExpectedScore.balanced(HeldOut(labels, labels ^ ~hits, None, groups), 2).interval()
        covered.append(low <= 0.8 <= high)
    assert np.mean(covered) > 0.92


def test_too_few_labels_make_nothing_sure_and_the_notice_counts_what_is_missing(cli):
    write_table(100, 30)
    done = cli("predict", "-d", "t.csv", "-l", "raw", "--precision", 0.95)
    assert "at least 49 more" in done.stderr
    assert {row["sure"] for row in csv.DictReader(done.stdout.splitlines())} == {"False"}
    write_table(250, 3 * 59)
    assert np.mean([row["sure"] for row in dataeff.predict("t.csv", "raw", precision=0.95)]) > 0.7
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
    novelty, is_typical = FeatureNovelty.of(x, labels).measure(np.r_[x[:1] + 4, x[:1]], labels[[0, 0]])
    assert novelty[0] == pytest.approx(by_hand(x[0] + 4, range(30)) / usual)
    assert is_typical.tolist() == [False, True]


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


def test_a_default_learner_is_named_and_results_print_readably(caplog):
    data = as_data(*blobs(12, 9))
    rows = dataeff.predict(data)
    assert "The learner is columns" in caplog.text and "<td>a</td>" in rows._repr_html_()
    assert repr(data) == "<Data: vectors of shape (3,); 6 train, 3 test, 3 unlabelled; 3 classes: a, b, c>"
    assert data.to_frame()["label"].value_counts().to_dict() == {"a": 3, "b": 3, "c": 3}
