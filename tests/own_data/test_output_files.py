"""No command replaces its input, or loses what it did not write."""

from pathlib import Path

import attrs
import pytest
from conftest import write

import dataeff_core as dataeff
from dataeff_core import InputError
from dataeff_core.store import write_output


def write_table(name="t.csv", labelled=18):
    rows = (f"{n % 3 + n / 100},{n % 3 * 5 - n / 70},{'abc'[n % 3] * (n < labelled)}\n" for n in range(40))
    return write(name, "u,v,label\n" + "".join(rows))


COMMANDS = ["predict", "suggest", "review", "fit"]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_replaces_an_input(command, cli):
    write_table(labelled=0)
    write("lists/l.csv", "item,label\n" + "".join(f"{n + 1},{'abc'[n % 3]}\n" for n in range(12)))
    write("classes.csv", "label\na\nb\nc\n")
    dataset = "table(path='t.csv', labels='lists', classes='classes.csv')"
    for name in ("t.csv", "lists/l.csv", "lists/../classes.csv"):
        before = Path(name).read_bytes()
        assert "overwrite an input" in cli(command, "-d", dataset, "-l", "raw", "-o", name, status=2).stderr
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize("command", [*COMMANDS, "export", "leaderboard"])
def test_what_dataeff_did_not_write_is_kept_whatever_it_looks_like(command, cli):
    arguments = ["-d", write_table(), "-l", "nearest-neighbour"]
    if command not in COMMANDS:
        cli("run", *arguments, "-p", "cv-curve(sizes=6)")
    for number, text in enumerate(["item,label,guess\n20,,b\n", '[\n{"id": 1, "choice": "a"}]\n'], 1):
        cli(command, *arguments, "--out", write("out.csv", text))
        assert Path(f"out.csv.{number}.bak").read_text() == text
    cli(command, *arguments, "--out", "out.csv")
    assert len(list(Path().glob("*.bak"))) == 2


def test_labels_that_are_saved_during_a_fit_are_kept():
    @attrs.frozen
    class Slow:
        def choose(self, query):
            write("l.csv", "item,label\n30,a\n")
            return query.unlabelled[: query.count]

    dataeff.suggest(write_table(), "raw", Slow, out="l.csv")
    assert Path("l.csv.1.bak").read_text() == "item,label\n30,a\n"


def test_a_write_that_is_cut_short_leaves_the_earlier_file(monkeypatch):
    def killed(_):
        raise KeyboardInterrupt

    write_output(Path("features.zip"), b"earlier")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("os.fsync", killed)
        write_output(Path("features.zip"), b"later")
    assert Path("features.zip").read_bytes() == b"earlier"
    write_output(Path("features.zip"), b"later")
    assert [path.read_bytes() for path in Path().iterdir()] == [b"later"]


def test_a_link_to_an_input_is_that_input():
    Path("link.csv").symlink_to(write_table())
    with pytest.raises(InputError, match="overwrite an input"):
        dataeff.fit("t.csv", "raw", out="link.csv")
