"""Boards by encoder and by regularizer, whole rows with class names, and the size 0."""

import json
import re

import numpy as np
import pytest
from conftest import write
from four_tasks import BASELINE, SUITES, entrant, part, rows, trial
from synthetic import curve, record, save, unwrapped

import dataeff_core as dataeff
from dataeff_core.store import Registry
from dataeff_reports.benchmarks.scoreboard import only_leagues_of
from dataeff_reports.boards.notes import as_sentences

BIG = {"model": "big"}
NAMED = {"model": "big", "names": True}


@pytest.fixture
def shown(cli):
    write("four.py", SUITES.replace("per_class=[1,", "per_class=[0, 1,"))
    return lambda *words, **options: cli(*words, "--plugin", "four.py", **options).stdout


def on_images(head, gain, params, **more):
    return entrant(head, gain, tasks="ab", params=params, pretrained=params["model"], **more)


def with_names(head, gain, at_zero):
    traits = {"pretrained": "big", "uses_class_names": True}
    zero = [
        trial("eye", task, 0, repeat, at_zero, params={"head": head, **NAMED}, **traits)
        for task in "ab"
        for repeat in range(4)
    ]
    return zero + on_images(head, gain, NAMED, uses_class_names=True)


ENCODERS = [
    *BASELINE,
    *entrant("good", 0.05),
    *entrant("lonely", 0.01),
    *on_images("probe", 0.1, BIG),
    *on_images("good", 0.12, BIG),
    *on_images("probe", -0.05, {"model": "small"}),
    *on_images("good", -0.06, {"model": "small"}),
    *with_names("good", 0.2, at_zero=0.65),
    *entrant("net", -0.2, tasks="ab", is_head=False),
    *entrant("wavelets", -0.1, tasks="ab", is_head=False),
]


@pytest.mark.slow
def test_encoders_are_rows_and_heads_are_columns_with_what_is_learnt_from_scratch_apart(shown):
    save(ENCODERS)
    images, tables = json.loads(shown("leaderboard", "four", "--by", "encoder", "--format", "json"))
    found = [(row["learner"], row["league"], row["rank"]) for row in images["rows"]]
    assert found == [
        ('eye(model="big")', "pre-trained", 1),
        ("eye", "pre-trained", 2),
        ('eye(model="small")', "pre-trained", 3),
        ('eye(model="big", names=True)', "pre-trained, class names", None),
        ("wavelets", "no pre-training", 1),
        ("net", "no pre-training", 2),
    ]
    assert [part(images["rows"][0], head)["mean"] for head in ("probe", "good")] == pytest.approx(
        [0.65, 0.67]
    )
    assert tables["title"].endswith("encoders of tables") and tables["rows"][0]["learner"] == "plain"
    for format in ("text", "latex", "html"):
        text = shown("leaderboard", "four", "--by", "encoder", "--format", format)
        assert "classifier" in text and ("may have met these public" in text) == (format != "text")
    assert "lonely" not in shown("leaderboard", "four", "--by", "encoder")
    assert len(dataeff.plot(suite="four", by="encoder", plugins="four.py").axes) == 2


@pytest.mark.slow
def test_rows_under_other_encoders_have_short_labels_that_compare_and_name_take(shown):
    twins = on_images("probe", 0.02, {"model": "one/twin"}) + on_images("probe", 0.03, {"model": "two/twin"})
    save(ENCODERS + twins)
    full, short = 'eye(head="good", model="big", names=True)', "good on big, names"
    for format in ("text", "markdown", "latex"):
        text = shown("leaderboard", "four", "--format", format)
        assert short in text and "names=True" not in text and "one/twin" in text and "two/twin" in text
    assert full in rows(shown, "four")
    assert "on images: +10.0 points" in shown("compare", short, "probe on big")
    for label in (full, short):
        assert "Ours" in rows(shown, "four", "--name", label, "Ours")
        assert "Ours" in shown("leaderboard", "four", "--name", label, "Ours")


@pytest.mark.parametrize("terminal", [200, 60])
def test_a_terminal_shows_each_row_once_within_its_width(shown, monkeypatch, terminal):
    monkeypatch.setenv("COLUMNS", str(terminal))
    save(ENCODERS + on_images("good", 0.03, {"model": "long-" * 20}))
    _, *leagues, _ = shown("leaderboard", "four").split("\n\n")
    lines = "\n".join(leagues).splitlines()
    assert max(map(len, lines)) <= min(terminal, 100)
    assert sum(line[0] in "–123456789" for line in lines) == len(rows(shown, "four"))
    [header] = (line.split() for line in lines if line.startswith("#"))
    assert {"score", "wins", "images", "tables"} <= set(header)


def test_a_terminal_gives_its_verdict_on_ones_own_league(shown, monkeypatch):
    shipped = Registry(save(ENCODERS, "shipped.json"))
    monkeypatch.setattr("dataeff_reports.records.selection.reference_registry", lambda: shipped)
    save(entrant("mine", -0.05, tasks="ab", is_head=False))
    text = shown("leaderboard", "four", "--reference")
    assert re.findall(r": (\w+) beats (\w+)", unwrapped(text)) == [("mine", "wavelets")]
    assert "good on big beats" in shown("leaderboard", "four", "--reference", "--format", "markdown")


def test_a_run_ends_with_its_leagues_and_the_baseline(shown):
    save(ENCODERS)
    [board] = dataeff.leaderboard("four", plugins="four.py").scoreboards
    for label, expected in {
        "lonely": ["good", "lonely", "probe"],
        "net": ["probe", "wavelets", "net"],
    }.items():
        [ran] = [score.row for score in board.scores if score.row.label == label]
        kept = only_leagues_of(board, {each["id"] for each in ran.records})
        assert [score.row.label for score in kept.scores] == expected


def test_a_disclosure_that_rows_share_speaks_of_each():
    disclosed = {"a": "It saw A.", "b": "It saw B.", "c": "It saw B."}
    assert as_sentences(disclosed) == ["a: It saw A.", "b, c: Each saw B."]


def test_by_needs_a_benchmark(shown, cli):
    save(BASELINE)
    for words, message in (
        (["--by", "regularizer"], "rank a benchmark's regularizers"),
        (["--by", "encoder", "-d", "a"], "takes no -d"),
        (["--by", "encoder", "--tasks"], "takes no --metric"),
    ):
        assert message in cli("leaderboard", "four", *words, "--plugin", "four.py", status=2).stderr


def test_compare_tells_whether_a_heads_gain_holds_under_every_encoder(shown):
    save(ENCODERS)
    on_score, by_encoder = dataeff.compare("good", "probe", plugins="four.py")
    assert on_score.overall.on_this_test_set.mean == pytest.approx(0.05)
    gaps = by_encoder.to_frame().set_index("encoder").difference.to_dict()
    assert gaps == pytest.approx(
        {"eye": 0.05, 'eye(model="big")': 0.02, 'eye(model="small")': -0.01, "plain": 0.05}
    )
    assert "only under 3 of 4, and not on images: small" in by_encoder.conclusions()[0]
    save(on_images("good", 0.0, {"model": "small"}))
    assert "The gain of good over probe holds under every encoder" in shown("compare", "probe", "good")
    [whole] = dataeff.compare("eye(model=big)", "eye", plugins="four.py", heads="probe")
    assert "on images: +10.0 points" in whole.conclusions()[0]


def test_no_labels_is_a_column_of_its_own_with_what_the_probe_needs_to_match_it(shown):
    save(ENCODERS)
    named = rows(shown, "four")['eye(head="good", model="big", names=True)']
    assert named["league"] == "pre-trained, class names"
    assert [part(named, name)["mean"] for name in ("images", "no labels")] == pytest.approx([0.75, 0.65])
    assert named["no_labels_worth"] == pytest.approx(8)
    assert "65.0 (8)" in shown("leaderboard", "four", "--format", "markdown")
    assert "at 0 labels per class: 65.0" in shown("leaderboard", "four", "--format", "html")
    text = shown("leaderboard", "four", "-d", "a", "--format", "markdown")
    assert 'with no labels, probe on eye(head="probe", model="big") needs 2 labels per class' in text


def test_the_size_zero_is_no_part_of_an_area_a_line_or_a_forecast(cli):
    law = {size: 0.95 - 0.6 * size**-0.5 for size in (5, 10, 20, 50, 100)}
    save(
        curve("names", {0: 0.1} | law, noise=0) + curve("plain", law, noise=0) + curve("too", {0: 0.3} | law)
    )
    [board] = dataeff.leaderboard().boards
    areas = {standing.row.label: standing.score.mean for standing in board.standings if standing.rank}
    assert areas["names"] == areas["plain"] and len(areas) == 3
    forecasts = {each.learner: each.estimate for each in dataeff.forecast(at=400)}
    assert forecasts["names"] == forecasts["plain"] is not None
    [compared] = dataeff.compare("too", "names")
    assert compared.differences[0].winner == "too" and abs(compared.overall.on_this_test_set.mean) < 0.01
    [axes] = dataeff.plot(learners="names").axes
    assert axes.get_xticklabels()[0].get_text() == "0" and axes.get_xscale() == "log"
    zero, gap, *line = axes.lines[0].get_xdata()
    assert 0 < zero < 5 and np.isnan(gap) and line == list(law)
    assert "at 0 labels per class: 10.0" in cli("leaderboard", "--format", "html").stdout


def test_results_with_no_labels_alone_are_a_board(cli):
    save([record(name, 0, repeat, score) for name, score in (("a", 0.6), ("b", 0.5)) for repeat in range(3)])
    assert [standing.rank for standing in dataeff.leaderboard().boards[0].standings] == [1, 2]
    assert "60.0" in cli("leaderboard", "--format", "html").stdout


def test_regularizers_stand_against_their_method_without_any(shown):
    wide = {"head.width": 64}
    hinted = entrant("adapter", [0.03, 0.03, 0.03, -0.01], params=wide, regularizer="sed")
    harmed = entrant("adapter", [-0.05, -0.05, -0.06, -0.06], params=wide, regularizer="nmd")
    save(BASELINE + entrant("adapter", params=wide) + hinted + harmed)
    found = rows(shown, "four", "--by", "regularizer")
    assert {name: (row["rank"], row["wins"]) for name, row in found.items()} == {
        "sed": (1, 3),
        "none": (2, None),
        "nmd": (3, 0),
    }
    text = shown("leaderboard", "four", "--by", "regularizer", "--format", "markdown")
    assert "regularizers of adapter(width=64)" in text and "nmd against no regularizer: -5.5 points" in text
    for words in (["adapter+sed", "adapter"], ["adapter", "adapter", "-r", "sed"]):
        assert "adapter(width=64) + sed" in (text := shown("compare", *words)) and "2.0 points" in text
    assert "3.0 points" in shown("compare", "adapter+sed", "adapter", "-d", "a")
