import json
import sys
from pathlib import Path

import pytest
from conftest import PLUGINS, TOYS, fits, shell, stored, write

RUN = ["run", "-d", "blobs", "-l", "logged", "-p", "learning-curve(per_class=2)", "-j", "1"]
HEAD = (
    "import attrs\nfrom dataeff_core import hookimpl\n@attrs.frozen\nclass A:\n  def fit(self, task): ...\n"
)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import nothing_like_it", "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit", "failed to load"),
        (HEAD + "@hookimpl\ndef dataeff_learner(): return {'a': A}", "Did you mean 'dataeff_learners'"),
        (HEAD + "def dataeff_learners(): return {'a': A}", "lacks the @hookimpl"),
        (HEAD + "@hookimpl\ndef dataeff_learners(): return [A]", "must return a dict"),
        (HEAD + "@hookimpl\ndef dataeff_learners(x): return {}", "failed to load"),
        (HEAD + "@hookimpl\ndef dataeff_learners(): return {'a': A()}", "not an instance"),
        (HEAD + "@hookimpl\ndef dataeff_datasets(): return {'a': A}", "no load()"),
        (HEAD + "@hookimpl\ndef dataeff_learners(): return {'cnn1': A}", "dataeff_nets also has"),
    ],
)
def test_a_broken_plugin_is_named_and_the_others_work(cli, source, message):
    done = cli("list", "learners", "--json", "--plugin", write("mine.py", source), *TOYS)
    assert "mine.py" in done.stderr and message in done.stderr
    assert {"logged", "higsfa"} <= {entry["name"] for entry in json.loads(done.stdout)}


def test_a_name_that_two_plugins_claim_does_not_run(cli):
    write("mine.py", HEAD + "@hookimpl\ndef dataeff_learners(): return {'cnn1': A}")
    assert "dataeff_nets and mine.py" in cli("run", "quickstart", "--plugin", "mine.py", status=2).stderr


def test_list_shows_summaries_parameters_and_defaults(cli):
    listed = cli("list").stdout
    assert "learning-curve(per_class=[1,2,5,10,20,50], validation=0)" in listed
    assert "10,032 weights" in listed and "folder(path=<required>" in listed


def test_an_edited_plugin_file_is_rerun_and_a_moved_one_is_not(cli):
    source = (PLUGINS / "toys.py").read_text()
    cli(*RUN, *TOYS)
    cli(*RUN, "--plugin", write("elsewhere/toys.py", source))
    assert len(fits()) == 1
    cli(*RUN, "--plugin", write("elsewhere/toys.py", source + "\nEDITED = True\n"))
    assert len(fits()) == 2 and len(stored()) == 1


def test_a_changed_package_gets_a_notice_that_names_force(cli):
    cli(*RUN, *TOYS)
    digest = stored()[0]["provenance"]["sources"]["protocol"]
    Path("results.json").write_text(Path("results.json").read_text().replace(digest, "older"))
    notice = cli(*RUN, *TOYS).stderr
    assert "dataeff_protocols" in notice and "--force" in notice and len(fits()) == 1
    cli(*RUN, *TOYS, "--force")
    assert len(fits()) == 2


def test_looking_and_planning_never_import_torch_or_decode(tmp_path, monkeypatch):
    monkeypatch.setenv("DATAEFF_CACHE", str(tmp_path / "unused"))
    script = """
import sys
from dataeff_core.cli import run_command
for command in ("--help", "list", "leaderboard", "run mnist-curve --dry-run", "run quickstart --dry-run"):
    assert run_command(command.split()) == 0
assert not {"torch", "sklearn", "matplotlib"} & set(sys.modules)
"""
    shell(sys.executable, "-c", script)
    assert not (tmp_path / "unused").exists()
