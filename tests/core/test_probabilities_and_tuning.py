import json
import shlex

import attrs
import numpy as np
import pytest
from conftest import TOYS, stored, write
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

import dataeff_core as dataeff
from dataeff_baselines import Logistic
from dataeff_core import Bench, ContractError, InputError, Samples
from dataeff_core.data.toys import toy_data
from dataeff_core.execution.execute import bench_for
from dataeff_nets import Cnn1

DATA = toy_data(3, 10, (1, 8, 8))


@pytest.mark.parametrize(
    "learner",
    [
        Logistic(),
        Cnn1(epochs=5),
        *(dataeff.sklearn_learner(e)() for e in (LogisticRegression(), DecisionTreeClassifier())),
    ],
)
def test_log_loss_is_scikit_learns_and_calibration_follows_its_formula(learner):
    fitted = Bench(learner).fit(DATA.train)
    metrics, (labels, probabilities) = fitted.score(DATA.test), fitted.classify(DATA.test.images)
    assert metrics["log_loss"] == pytest.approx(log_loss(DATA.test.labels, probabilities), rel=1e-5)
    confidence, error = probabilities.max(1), 0
    for low in np.arange(15) / 15:
        inside = (confidence > low) & (confidence <= low + 1 / 15 + 1e-12)
        error += abs(np.sum((labels == DATA.test.labels)[inside]) - confidence[inside].sum())
    assert metrics["ece"] == pytest.approx(error / len(labels), abs=1e-6)


def test_a_protocol_that_only_predicts_gets_them_too_and_a_model_without_probabilities_does_not(cli):
    cli("run", *TOYS, "-d", "blobs", "-l", "logistic", "-l", "logged", "-p", "cv-curve(sizes=30)", "-j", 1)
    assert {r["learner"]["name"]: "log_loss" in r["metrics"] for r in stored()} == {
        "logistic": True,
        "logged": False,
    }


@pytest.mark.parametrize("values", [[2.0, -1, 0], [0.5, 0.5], [3.0, 1, 1]])
def test_logits_are_not_taken_for_probabilities(values):
    class Wrong:
        def fit(self, task):
            return self

        def probabilities(self, images):
            return np.tile(values, (len(images), 1))

    with pytest.raises(ContractError, match="sum to 1"):
        Bench(Wrong()).fit(DATA.train).score(DATA.test)


FITS = []


@attrs.frozen
class OnePixel:
    """Nearest mean on one pixel. Only pixel 1 tells the classes apart, and pixel 2 tells the groups."""

    pixel: int = 0

    def fit(self, task):
        FITS.append(task.train)
        return Neighbour(self.pixel, task.train)


@attrs.frozen
class Neighbour:
    pixel: int
    known: Samples

    def predict(self, images):
        distances = abs(images[:, None, 0, 0, self.pixel] - self.known.images[:, 0, 0, self.pixel])
        return self.known.labels[distances.argmin(1)]


@attrs.frozen
class Patients:
    def load(self):
        random, groups = np.random.RandomState(0), np.arange(240) // 4
        labels = groups % 2
        pixels = [random.rand(240), 0.45 * labels + 0.55 * random.rand(240), random.rand(60)[groups]]
        everything = Samples(np.stack(pixels, 1)[:, None, None], labels, groups)
        return dataeff.Data("ab", everything.select(slice(120)), everything.select(slice(120, None)))


def replayed(learner, protocol):
    [trial] = dataeff.plan(
        datasets={"patients": Patients}, learners={learner: OnePixel}, protocols=protocol
    ).trials
    FITS.clear()
    data = Patients().load()
    bench = bench_for(trial, "cpu", keep=True)
    return bench, trial.combination.protocol.instance.run(data, trial.point, bench)


def test_tuning_uses_only_the_draw_keeps_groups_whole_and_ends_as_the_chosen_value_would():
    bench, metrics = replayed("p(pixel=tune(0, 2, 1))", "learning-curve(per_class=50)")
    *inner, last = FITS
    assert bench.tuned == [{"pixel": 1}] and len(inner) == 15
    for train in inner:
        left_out = last.select(~np.isin(last.rows, train.rows))
        assert len(left_out) + len(train) == 100 and not set(train.groups) & set(left_out.groups)
    plain, plain_metrics = replayed("p(pixel=1)", "learning-curve(per_class=50)")
    assert plain_metrics == metrics and plain.tally() == bench.tally()


def test_one_example_takes_the_first_value_and_a_validation_set_chooses_where_there_is_one():
    assert (
        replayed("p(pixel=tune(0, 1))", "learning-curve(per_class=1)")[0].tuned == [{"pixel": 0}]
        and len(FITS) == 1
    )
    bench, _ = replayed("p(pixel=tune(0, 1))", "learning-curve(per_class=1, validation=20)")
    assert bench.tuned == [{"pixel": 1}] and len(FITS) == 2


def test_tune_makes_one_row_that_filters_and_replay_understand(cli):
    curve = ["-d", "digits", "-p", "learning-curve(per_class=2)", "-j", 1]
    row = ["-l", "cnn1(epochs=tune(1, 2))", "-r", "augment + sed(weight=tune(0.1, 1), order=sum)"]
    assert "augment+sed(order=" in cli("run", *curve, *row).stdout
    [record] = dataeff.load_records(regularizers="augment+sed(weight=tune(0.1, 1))")
    assert record["tuned"].keys() == {"epochs", "sed.weight"}
    assert dataeff.replay(record).metrics == record["metrics"]
    assert "0 flawed" in cli("verify").stdout
    [[command]] = (
        row["commands"] for row in json.loads(cli("leaderboard", "--format", "json").stdout)[0]["rows"]
    )
    assert "0 to run, 1 already" in cli(*shlex.split(command)[1:], "--dry-run").stdout


def test_combined_regularizers_work_in_suites_and_compare(cli):
    suite = 'datasets = "digits"\nlearners = "cnn1(epochs=2)"\nprotocols = "learning-curve(per_class=2)"\n'
    cli(
        "run",
        write("s.toml", suite + 'regularizers = ["augment", "augment+none", "augment+sed", "sed"]'),
        "-j",
        1,
    )
    assert len({r["metrics"]["log_loss"] for r in stored()}) == len(stored()) == 3
    assert "A = cnn1(epochs=2) + augment+sed, B" in cli("compare", "cnn1+augment+sed", "cnn1+augment").stdout


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ({"protocols": "learning-curve(validation=tune(1, 2))"}, "only a learner or a regularizer"),
        ({"learners": "contour(ridge=tune(1, -1))"}, "must be > 0"),
        ({"learners": "backbone(model=tune(a, b))"}, "different tracks"),
        ({"regularizers": "sed+sed"}, "twice"),
        ({"regularizers": "sed+augmnet"}, "Did you mean 'augment'"),
    ],
)
def test_what_cannot_be_tuned_or_combined_is_refused_at_planning(work, message):
    with pytest.raises(InputError, match=message):
        dataeff.plan("quickstart", **work)
