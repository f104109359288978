"""A terminal gets one table within 100 columns, with one mark and one sentence."""

import re
import shlex
import shutil

import pytest
from conftest import ROOT, write
from four_tasks import BASELINE, SUITES, entrant
from synthetic import curve, save, unwrapped

import dataeff_core as dataeff
from dataeff_core.store import Registry


def assert_plain(text):
    lines = text.splitlines()
    assert max(map(len, lines)) <= 100
    assert sum(line.startswith("#") for line in lines) == 1
    assert not re.search(r"[†~?]|\(!\)", text)
    sentence = unwrapped(text.split("\n\n")[-1])
    assert sentence.startswith("The mark is on") and sentence.endswith(".") and ". " not in sentence


@pytest.mark.parametrize("columns", [None, "250"])
@pytest.mark.parametrize(("n_sizes", "name"), [(3, "b"), (8, "b" * 30), (25, "long-" * 40)])
def test_any_board_is_one_plain_table_that_keeps_its_first_and_last_size(monkeypatch, columns, n_sizes, name):
    monkeypatch.delenv("COLUMNS")
    if columns:
        monkeypatch.setenv("COLUMNS", columns)
    means = {2**n: 0.5 + n / 60 for n in range(n_sizes)}
    save(curve("a", means) + curve(name, means, noise=0.03) + curve("c", dict.fromkeys(means, 0.3)))
    text = str(dataeff.leaderboard())
    assert_plain(text)
    [header] = [line.split() for line in text.splitlines() if line.startswith("#")]
    assert {"area", "1", str(max(means))} <= set(header)
    assert ("do not fit" in unwrapped(text)) == (not set(map(str, means)) <= set(header))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "by"),
    [("standard", None), ("standard-active", None), ("standard-robust", None), ("standard", "regularizer")],
)
def test_a_shipped_benchmark_is_one_plain_table_with_all_that_sets_its_score(suite, by):
    board = dataeff.leaderboard(suite, reference=True, by=by)
    text = str(board)
    assert_plain(text)
    assert "do not fit" not in unwrapped(text)


def test_the_tasks_boards_have_every_shipped_row_and_ones_own_under_the_benchmarks_labels(monkeypatch):
    write("four.py", SUITES)
    shipped = BASELINE + entrant("good", 0.05) + entrant("net", -0.1, tasks="ab", is_head=False)
    registry = Registry(save(shipped, "shipped.json"))
    monkeypatch.setattr("dataeff_reports.records.selection.reference_registry", lambda: registry)
    save(entrant("mine", 0.02))
    _, *tasks = str(dataeff.leaderboard("four", reference=True, tasks=True, plugins="four.py")).split(
        "\n\n\n"
    )
    names = [set(re.findall(r"^[\d–] +(\S+)", task, re.MULTILINE)) for task in tasks]
    heads = {"good", "mine", "probe"}
    assert names == [heads | {"net"}] * 2 + [heads] * 2


@pytest.mark.slow
def test_the_commands_that_end_the_demo_work_as_printed(cli, monkeypatch):
    shipped = Registry(save(curve("b", {1: 0.6}), "shipped.json"))
    monkeypatch.setattr("dataeff_reports.records.selection.reference_registry", lambda: shipped)
    printed = re.findall(r'@echo "  \$\(BIN\)/dataeff (.*)"', (ROOT / "Makefile").read_text("utf-8"))
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("dataeff-*"))
    save(curve("a", {1: 0.5}), "demo.json")
    assert len(printed) == 3
    for command in printed:
        cli(*shlex.split(command))
