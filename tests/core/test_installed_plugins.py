"""A stranger's installed package: it adds a command, and an edit to it never gets the old result back."""

import sys
from pathlib import Path

import pytest
from conftest import DATAEFF, shell, stored, write

PACKAGE = """
import attrs, numpy as np
from dataeff_core import hookimpl
from guest_helper import ANSWER

@attrs.frozen
class Constant:
    inputs = ("vectors",)

    def fit(self, task):
        return self

    def predict(self, items):
        return np.full(len(items), ANSWER + {offset})

def greet(*, name: str = "world") -> int:
    "Say hello."
    print(f"Hello, {{name}}!")
    return 3

@hookimpl
def dataeff_learners():
    return {{"constant": Constant}}

@hookimpl
def dataeff_commands():
    return {commands}
"""
RUN = ["run", "-d", "digits", "-l", "raw", "--head", "constant", "-p", "learning-curve(per_class=1)"]


def edit(offset=0, answer=0, commands='{"greet": greet}'):
    write("src/guest/__init__.py", PACKAGE.format(offset=offset, commands=commands))
    write("src/guest_helper.py", f"ANSWER = {answer}")


@pytest.fixture(autouse=True)
def guest(monkeypatch):
    """The files that `pip install -e` leaves: the metadata in one folder, and the source in another."""
    write("site/guest-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: guest\nVersion: 1.0\n")
    write("site/guest-1.0.dist-info/entry_points.txt", "[dataeff]\nguest = guest\n")
    edit()
    folders = [str(Path(name).resolve()) for name in ("site", "src")]
    monkeypatch.setattr(sys, "path", [*folders, *sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONPATH", ":".join(folders))
    yield
    for name in ("guest", "guest_helper"):
        sys.modules.pop(name, None)


@pytest.mark.slow
def test_it_adds_a_command(cli):
    assert shell(*DATAEFF, "greet", "--name", "you", status=3).stdout == "Hello, you!\n"
    assert "Say hello." in cli("--help").stdout


def test_broken_commands_are_named_and_break_no_other(cli):
    edit(commands="1 / 0")
    done = cli("list", "heads")
    assert "constant" in done.stdout and "Plugin guest: its commands are left out" in done.stderr


@pytest.mark.slow
def test_an_edit_to_it_or_to_a_module_that_it_imports_runs_its_trials_again(cli):
    accuracies = []
    for change in ({}, {"offset": 1}, {"offset": 1, "answer": 7}):
        edit(**change)
        assert "1 trained" in cli(*RUN).stderr and "0 trained" in cli(*RUN).stderr
        [record] = stored()
        accuracies.append(record["metrics"]["accuracy"])
    from dataeff_mnist import Digits

    labels = Digits().load().test.labels
    assert accuracies == [(labels == answer).mean() for answer in (0, 1, 8)]
