import itertools
import json
import sys
from pathlib import Path

import attrs
import pytest
from conftest import PLUGINS, TOYS, fits, shell, stored, write

from dataeff_core import InputError, TorchLearner, plan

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
        (HEAD + "@hookimpl\ndef dataeff_learners(): return {'a\\x1b[2J': A}", "printable"),
    ],
)
def test_a_broken_plugin_is_named_and_the_others_work(cli, source, message):
    done = cli("list", "learners", "--json", "--plugin", write("mine.py", source), *TOYS)
    assert "mine.py" in done.stderr and message in done.stderr
    assert {"logged", "higsfa"} <= {entry["name"] for entry in json.loads(done.stdout)}


def test_a_name_that_two_users_plugins_claim_does_not_run(cli):
    claim = HEAD + "@hookimpl\ndef dataeff_learners(): return {'cnn1': A}"
    files = ["--plugin", write("one.py", claim), "--plugin", write("two.py", claim)]
    assert "one.py and two.py" in cli("run", "quickstart", *files, status=2).stderr


def test_a_users_entry_wins_over_a_bundled_one(cli, caplog):
    write("mine.py", (PLUGINS / "toys.py").read_text().replace('"logged"', '"cnn1"'))
    done = cli(*RUN[:4], "cnn1", *RUN[5:], "--plugin", "mine.py")
    assert "in place of the bundled one" in done.stderr and len(fits()) == 1
    cli("check", "cnn1", "--plugin", "mine.py")
    [trial] = plan(datasets="digits", learners={"lenet": TorchLearner}, protocols="fixed-subset").trials
    assert trial.combination.learner.entry.cls is TorchLearner


def test_a_dry_run_loads_no_data_that_might_be_downloaded(cli):
    write(
        "far.py",
        (PLUGINS / "toys.py")
        .read_text()
        .replace("def load(self):", "def load(self):\n        Path('loaded').touch()"),
    )
    run = [*RUN, "--plugin", "far.py"]
    assert "1 to run" in cli(*run, "--dry-run").stdout and not Path("loaded").exists()
    cli(*run)
    done = cli(*run, "--dry-run")
    assert "1 already done" in done.stdout and "taken to be unchanged" in done.stderr


def test_a_plan_past_the_limit_is_refused_before_it_is_built():
    built = []

    @attrs.frozen
    class Endless:
        k: int = attrs.field(default=0, validator=lambda *_: built.append(1))

        def points(self):
            return ({"n": n} for n in itertools.count())

        def run(self, data, point, bench): ...
        def fit(self, task): ...

    grid = f"many(k=grid({str(list(range(2000)))[1:-1]}))"
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        plan(datasets="digits", learners={grid: Endless}, protocols={"endless": Endless})
    assert len(built) == 1


def test_list_shows_summaries_parameters_and_defaults(cli):
    listed = cli("list").stdout
    assert "learning-curve(per_class=[1,2,5,10,20,50], validation=0, unlabelled=0, noise=0.0" in listed
    assert "10,032 weights" in listed and "folder(path=<required>" in listed


def test_an_edited_plugin_file_is_rerun_and_a_moved_one_is_not(cli):
    source = (PLUGINS / "toys.py").read_text()
    cli(*RUN, *TOYS)
    cli(*RUN, "--plugin", write("elsewhere/toys.py", source))
    assert len(fits()) == 1
    cli(*RUN, "--plugin", write("elsewhere/toys.py", source + "\nEDITED = True\n"))
    assert len(fits()) == 2 and len(stored()) == 1


@pytest.mark.slow
def test_looking_and_planning_never_import_torch_or_decode(tmp_path, monkeypatch):
    monkeypatch.setenv("DATAEFF_CACHE", str(tmp_path / "unused"))
    script = """
import sys
from dataeff_core.cli import run_command
for command in ("--help", "list", "run mnist-curve --dry-run", "run quickstart --dry-run"):
    assert run_command(command.split()) == 0
assert "scipy.special" not in sys.modules
assert run_command(["leaderboard"]) == 0
assert not {"torch", "sklearn", "matplotlib"} & set(sys.modules)
"""
    shell(sys.executable, "-c", script)
    assert not (tmp_path / "unused").exists()
