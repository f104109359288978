"""Encoders that embed the classes' names, and heads that read them, as a stranger would write both."""

from pathlib import Path

import pytest
from conftest import PLUGINS, stored, write

RUN = ["run", "--plugin", PLUGINS / "colours.py", "-d", "colours", "-p", "learning-curve(per_class=[0,1])"]


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAEFF_CACHE", str(tmp_path / "cache"))


def by_size():
    return {record["point"]["per_class"]: record for record in stored()}


def test_a_strangers_encoder_and_head_learn_from_descriptions_alone_which_are_encoded_once(cli):
    cli(*RUN, "-l", "mean-colour(head=closest-name)", "--repeats", 2)
    assert {record["metrics"]["accuracy"] for record in stored()} == {1}
    assert by_size()[0]["n_train"] == 0 and all(record["uses_class_names"] for record in stored())
    assert Path("names.log").read_text() == "red,green,blue\n"


@pytest.mark.parametrize("learner", ["mean-colour", "brightness(head=consensus)"])
def test_unless_both_sides_know_of_names_a_learner_needs_labels_and_ranks_as_usual(cli, learner):
    assert "at size 0: it needs labels" in cli(*RUN, "-l", learner).stderr
    assert by_size().keys() == {1} and not by_size()[1].get("uses_class_names")


def test_a_dry_run_counts_the_test_items_of_a_run_without_labels(cli):
    plan = cli(*RUN[:-1], "learning-curve(per_class=0)", "-l", "mean-colour(head=closest-name)", "--dry-run")
    assert "To encode with mean-colour: 12 items" in plan.stdout


def test_a_head_that_needs_names_is_skipped_under_an_encoder_without_them(cli):
    message = cli(*RUN, "-l", "brightness(head=zero-shot)", status=2).stderr
    assert "zero-shot needs an encoder that embeds the classes' names" in message


def test_names_in_another_space_are_a_broken_contract(cli):
    source = (PLUGINS / "colours.py").read_text().replace("np.eye(3)[[", "np.eye(4)[[")
    cli(
        "run",
        "--plugin",
        write("colours.py", source),
        *RUN[3:],
        "-l",
        "mean-colour(head=closest-name)",
        status=1,
    )
    assert "vectors of different lengths" in by_size()[1]["error"]["message"]
