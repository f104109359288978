import importlib
import sys

import pytest
from conftest import ROOT, stored

import dataeff_core as dataeff
from dataeff_core.analysis.tracks import key_of, tracks_of

RECORDS = stored(ROOT / "registry.json")


@pytest.mark.slow
def test_the_reference_is_sound(cli):
    assert f"{len(RECORDS)} records checked, 0 flawed" in cli("verify", "--reference").stdout
    assert RECORDS and all(record["status"] == "ok" for record in RECORDS)
    assert not any(row.mixes_sources() for track in tracks_of(RECORDS) for row in track.rows)


@pytest.fixture
def generate(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return importlib.import_module("generate")


def without_fingerprint(identity):
    return key_of(identity | {"fingerprint": None})


def identity_of(trial):
    return trial.combination.identity() | {"point": trial.point, "seed": trial.seed, "repeat": trial.repeat}


@pytest.mark.slow
def test_every_reference_record_is_a_trial_that_a_named_suite_plans(generate):
    trials = [trial for suite in generate.SUITES for trial in dataeff.plan(suite).trials]
    planned = {trial.id for trial in trials}
    orphans = [record for record in RECORDS if record["id"] not in planned]
    # Only the data can tell these fingerprints, so there the rest is compared.
    assert {record["dataset"]["name"] for record in orphans} <= {"mnist-img", "cifar10", "eurosat"}
    planned_keys = {without_fingerprint(identity_of(trial)) for trial in trials}
    assert {without_fingerprint(record["identity"]) for record in orphans} <= planned_keys


@pytest.mark.parametrize(
    ("suite", "dataset"),
    [("domains", "cifar10(batches=1)"), ("domains", "eurosat"), ("backgrounds", "mnist-img(batches=1)")],
)
def test_the_real_files_give_the_shipped_ids(real_data, suite, dataset):
    trials = dataeff.plan(suite, datasets=dataset, learners="logistic").trials
    assert {trial.id for trial in trials} <= {record["id"] for record in RECORDS}


@pytest.mark.slow
def test_a_users_learner_stands_beside_the_reference_on_the_same_draws(cli, real_data):
    from sklearn.linear_model import RidgeClassifier

    mine = {"mine": dataeff.sklearn_learner(RidgeClassifier())}
    own = dataeff.run("mnist-strict", learners=mine, repeats=3).records
    shipped = {r["draw"] for r in RECORDS if r["learner"]["name"] == "contour"}
    assert {record["draw"] for record in own} <= shipped
    assert (
        "mine" in (table := cli("leaderboard", "mnist-strict", "--reference").stdout) and "contour" in table
    )
    assert "contour is better at per_class=1;" in cli("compare", "mine", "contour", "--reference").stdout


@pytest.mark.slow
def test_the_docs_show_what_the_registry_holds(generate):
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        text = page.read_text("utf-8")
        assert generate.filled(text) == text, f"{page.name} is out of date: run `make docs`"


def test_naming_heads_shows_them_under_the_benchmarks_own_encoders():
    [board] = dataeff.leaderboard("standard", reference=True, heads=["probe", "consensus"]).scoreboards
    assert [score.row.label for score in board.scores] == ["consensus", "probe"]


@pytest.mark.slow
def test_todays_code_gives_the_shipped_figures_for_numbers(real_data):
    result = dataeff.run(
        datasets="concrete",
        learners="raw(head=blend)",
        selectors=["random", "variance-reduction"],
        protocols="standard-labels-curve(labels=[16])",
        repeats=1,
        quiet=True,
    )
    shipped = {record["id"]: record["metrics"] for record in RECORDS}
    assert len(result.records) == 2
    for record in result.records:
        assert record["metrics"]["r2"] == pytest.approx(shipped[record["id"]]["r2"], abs=0.01)
