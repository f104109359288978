"""With a rare class, probabilities, sure answers, shares, reviews and lists stay true to the data."""

import re

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import dataeff_core as dataeff
from dataeff_core import HeldOut, InputError, as_data
from dataeff_own_data.applying.calibration import calibrate, classes_differ_in_size
from dataeff_own_data.applying.sure import SureThresholds
from dataeff_own_data.assessing.shares import class_shares


def rare_rows(count, seed=0, share=0.05):
    """The class "yes" is rare, and lies 1.8 standard deviations from "no"."""
    random = np.random.RandomState(seed)
    is_rare = random.rand(count) < share
    return random.randn(count, 4) + 1.8 * np.outer(is_rare, [1, 0, 0, 0]), np.where(is_rare, "yes", "no")


@pytest.fixture(scope="module")
def rare():
    x, y = rare_rows(1200)
    return as_data(x, np.where(np.arange(1200) < 300, y, None)), y


def held_out(labels, chances):
    return HeldOut(labels, (chances > 0.5).astype(int), np.c_[1 - chances, chances], np.arange(len(labels)))


def test_calibration_recovers_the_true_probabilities_of_a_balanced_and_overconfident_model():
    random = np.random.RandomState(0)
    labels = (random.rand(6000) < 0.05).astype(int)
    log_ratios = 2 * (random.randn(6000) + 2 * labels) - 2
    raw = held_out(labels, expit(2 * log_ratios))
    calibration = calibrate(np.bincount(labels), raw.probabilities, raw)
    _, found = calibration.apply(raw.probabilities)
    assert calibration.sharpness == pytest.approx(0.5, abs=0.06)
    assert np.abs(found[:, 1] - expit(log_ratios + np.log(0.05 / 0.95))).mean() < 0.005


def test_labels_that_may_be_even_are_not_corrected():
    assert not any(
        classes_differ_in_size(np.array(counts)) for counts in ([10, 10], [14, 6], [3, 1, 0, 2, 4], [0, 0])
    )
    assert classes_differ_in_size(np.array([47, 3]))


def test_a_rare_class_keeps_its_share_and_is_never_sure(rare, caplog):
    model = dataeff.fit(rare[0], "raw(head=kernel)")
    new, truth = rare_rows(3000, seed=1)
    assert 0.05 / 1.5 < model.predict_proba(new)[:, 1].mean() < 0.05 * 1.5
    rows = model.rows(new, precision=0.95).to_frame()
    assert np.mean(rows["label"] == truth) > 0.92
    assert set(rows["label"][rows["sure"]]) == {"no"} and np.mean(truth[rows["sure"]] == "no") > 0.95
    assert re.search(r"No prediction of 'yes' is marked sure: .* needs 59 .* at least \d+ more", caplog.text)
    assert re.search(r"lose to other classes \d+% of 'yes'", caplog.text)
    assert set(zip(rows["label"], rows["second_label"], strict=True)) == {("no", "yes"), ("yes", "no")}


def test_the_shares_of_labels_that_were_picked_by_hand_are_not_imposed(caplog):
    (labelled, labels), (pool, truth) = rare_rows(200, share=0.1), rare_rows(400, seed=1, share=0.6)
    model = dataeff.fit(as_data(np.r_[labelled, pool], [*labels, *[None] * 400]), "sparse-logistic")
    assert np.mean(model.predict() == truth) > 0.75 and "another mix of classes" in caplog.text


def test_one_class_cannot_vouch_for_another():
    """The class 1 is given 80 times, with the highest confidence, and is wrong in a quarter."""
    chances = np.r_[np.linspace(0.01, 0.2, 2000), np.linspace(0.995, 0.999, 80)]
    labels = np.r_[np.zeros(2000, int), np.arange(80) % 4 > 0]
    sure = SureThresholds.of(held_out(labels, chances), 0.95)
    assert sure.thresholds.tolist() == [0.8, np.inf]
    assert "20 of its 80 tested predictions were wrong" in next(sure.explain("ab"))


@pytest.mark.parametrize(("count", "found"), [(150, 0.2), (600, 0.5)])
def test_the_threshold_for_sure_predictions_keeps_the_precision(count, found):
    """A confidence c, uniform from 0.7 to 1, is right that often: the precision above t is (1 + t) / 2."""
    random, thresholds = np.random.RandomState(0), []
    for _ in range(100):
        confidences = random.uniform(0.7, 1, count)
        labels = (random.rand(count) < confidences).astype(int)
        thresholds.append(SureThresholds.of(held_out(labels, confidences), 0.9).thresholds[1])
    assert np.mean(np.array(thresholds) < 0.8) <= 0.05 and np.mean(np.isfinite(thresholds)) > found


def test_a_share_is_covered_although_the_model_is_biased_and_is_surer_than_a_plain_count():
    random, covered, widths = np.random.RandomState(0), [], []
    for _ in range(200):
        labels = (random.rand(2300) < 0.1).astype(int)
        chances = expit(4 * (random.randn(2300) + 3.5 * labels - 1.5))
        found = class_shares(np.c_[1 - chances, chances][300:], held_out(labels[:300], chances[:300]), 2000)[
            1
        ]
        covered.append(found.low <= labels[300:].mean() <= found.high)
        widths.append(found.high - found.low)
    plain = stats.binomtest(30, 300).proportion_ci(method="wilson")
    assert np.mean(covered) > 0.92 and np.mean(widths) < 0.9 * (plain.high - plain.low)


def test_assess_gives_accuracy_precision_and_shares(rare):
    data, truth = rare
    protocol = "cv-curve(sizes=all)"
    text = str(dataeff.run("assess", datasets={"d": data}, learners="raw", protocols=protocol, repeats=1))
    held = dataeff.fit(data, "raw").held_out()
    right = np.sum((held.guesses == 1) & (held.labels == 1))
    assert f"Plain accuracy: {np.mean(held.guesses == held.labels):.1%}" in text
    assert f"precision ({right} of {np.sum(held.guesses == 1)})" in text
    low, high = re.search(r"'yes': [\d.]+% \(95% interval (.*) to (.*)%", text).groups()
    assert float(low) < 100 * np.mean(truth[300:] == "yes") < float(high)


def test_review_judges_a_label_against_its_own_class(rare):
    rows = dataeff.review(rare[0], "raw", 300).to_frame()
    usual = rows.groupby("label")["score"].mean()
    assert usual["yes"] < 0.5 < usual["no"]
    assert np.allclose(rows["usual_score"], usual[rows["label"]], atol=1e-3)
    assert np.sum(rows["label"][:10] == "yes") <= 4


def test_find_lists_many_more_of_a_rare_class(rare):
    data, truth = rare
    rows = dataeff.suggest(data, "raw", find="YES")
    assert np.mean([truth[row["item"] - 1] == "yes" for row in rows]) > 5 * 0.05
    assert {row["chosen_by"] for row in rows} == {"find"}
    assert len({row["item"] for row in dataeff.suggest(data, "raw", find="yes", random_share=0.5)}) == 20
    with pytest.raises(InputError, match="Did you mean 'yes'"):
        dataeff.suggest(data, "raw", find="yess")
