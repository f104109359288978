"""A benchmark's score table, and boards along a condition, on records with known truth."""

import csv
import io
import json
import re

import numpy as np
import pytest
from conftest import write
from four_tasks import BASELINE, ENCODERS, SUITES, entrant, part, rows, trial
from scipy import stats as scipy_stats
from synthetic import record, save, unwrapped

import dataeff_core as dataeff
from dataeff_core.base.digests import hash_json
from dataeff_core.store import Registry
from dataeff_core.store.blocks import pack


@pytest.fixture
def shown(cli):
    write("four.py", SUITES)
    return lambda *words, **options: cli(*words, "--plugin", "four.py", **options).stdout


def test_one_table_has_the_score_the_labels_saved_the_kinds_the_worst_task_and_the_time(shown):
    save(BASELINE + entrant("good", [0.1, 0.1, 0.02, -0.02]) + entrant("great", 0.2))
    found = rows(shown, "four")
    assert {name: row["rank"] for name, row in found.items()} == {"great": 1, "good": 2, "probe": 3}
    good = found["good"]
    assert good["area"]["mean"] == pytest.approx(0.6) and good["labels_saved"] == pytest.approx(2)
    assert [part(good, kind)["mean"] for kind in ENCODERS] == pytest.approx([0.65, 0.55])
    assert (good["worst_task"], good["worst_gap"], good["seconds"]) == ("D", pytest.approx(-0.02), 12)
    assert found["great"]["labels_saved_relation"] == ">" and found["probe"]["labels_saved"] == 1
    for format in ("markdown", "latex", "html"):
        text = shown("leaderboard", "four", "--format", format)
        assert (
            "The four benchmark, version 7" in text
            and "-2.0" in text
            and "(D)" in text
            and "a · learning-curve" not in text
        )
    lines = csv.DictReader(io.StringIO(shown("leaderboard", "four", "--format", "csv")))
    line = next(line for line in lines if line["learner"] == "good")
    assert (line["point"], float(line["labels_saved"])) == ("part=score", pytest.approx(2))
    frame = dataeff.leaderboard("four", plugins="four.py").to_frame()
    assert frame.pivot(index="method", columns="part", values="mean").loc["good", "D"] == pytest.approx(0.53)


def test_the_tasks_boards_come_on_request_and_other_boards_stay(shown):
    save(BASELINE + entrant("good", 0.05) + [record("other", 1, 0, 0.5)])
    plain = shown("leaderboard")
    assert plain.startswith("The four benchmark, version 7") and "toy · " in plain and "a · " not in plain
    assert "version 7" in (text := shown("leaderboard", "four", "--tasks")) and "d · learning-curve" in text
    assert (
        "version 7" not in (text := shown("leaderboard", "four", "-d", "a")) and "a · learning-curve" in text
    )
    save(entrant("poor", -0.05))
    assert rows(shown, "four", "--head", "good").keys() == {"good", "probe"}


def test_the_scores_interval_and_test_join_those_of_the_tasks(shown):
    first, second = entrant("first", 0.004, scatter=0.01), entrant("second", scatter=0.01)
    save(first + second)
    scores = np.reshape([each["metrics"]["accuracy"] for each in first + second], (2, 4, 3, 4))
    areas = np.einsum("etsr,s->etr", scores, [0.25, 0.5, 0.25])

    def error_and_freedom(by_task):
        variances = by_task.var(axis=1, ddof=1) / 4 / 4**2
        return np.sqrt(variances.sum()), variances.sum() ** 2 / (variances**2 / 3).sum()

    error, freedom = error_and_freedom(areas[0])
    found = rows(shown, "four")["first"]
    high = areas[0].mean() + error * scipy_stats.t.ppf(0.975, freedom)
    assert found["area_on_new_data"]["high"] == pytest.approx(high, abs=1e-5)
    error, freedom = error_and_freedom(areas[0] - areas[1])
    p_value = 2 * scipy_stats.t.sf(abs(np.mean(areas[0] - areas[1])) / error, freedom)
    [compared] = dataeff.compare("first", "second", plugins="four.py")
    assert compared.overall.on_these_tasks.p_value == pytest.approx(p_value, rel=0.01)
    assert compared.overall.p_value == found["lead_over_the_next"]["p_value"]
    low, high = (f"{100 * end:.1f}" for end in compared.overall.on_new_tasks.interval)
    text = unwrapped(shown("leaderboard", "four"))
    assert f"({low} to {high} on new tasks)" in text and "lack probe" in text


def test_the_luck_of_the_test_items_widens_the_score(shown):
    lucky, deviations = entrant("lucky", scatter=0.001), np.resize([0.1, -0.1], 32)
    for each in lucky:
        each["sampling"]["blocks"] = {"accuracy": pack(deviations)}
    save(lucky)
    found = rows(shown, "four")["lucky"]
    margin = found["area_on_new_data"]["high"] - found["area"]["mean"]
    assert margin == pytest.approx(1.98 * scipy_stats.sem(deviations) / 2, rel=0.01)
    assert f"±{100 * margin:.1f}" in shown("leaderboard", "four") and found["rank"] is None


def test_only_a_complete_row_with_a_rival_in_its_league_gets_a_place(shown):
    failed = [*entrant("failed", 0.3), trial("plain", "d", 4, 3, None, params={"head": "failed"})]
    short = [each for each in entrant("short", 0.3) if each["repeat"] < 3 or each["dataset"]["name"] != "a"]
    whole = [
        each
        for name, gain in (("x", -0.2), ("y", -0.1))
        for each in entrant(name, gain, tasks="ab", is_head=False)
    ]
    seer = entrant("seer", 0.3, transductive=True)
    save(
        BASELINE
        + entrant("good", 0.05)
        + failed
        + short
        + whole
        + seer
        + entrant("z", 0.1, tasks="cd", is_head=False)
    )
    found = rows(shown, "four")
    assert {name: row["rank"] for name, row in found.items() if row["rank"]} == {"good": 1, "probe": 2}
    assert [found[name]["flags"] for name in ("failed", "short", "x")] == [
        ["failed on D"],
        ["incomplete on A"],
        [],
    ]
    assert not found["seer"]["best"] and found["seer"]["area"]["mean"] == pytest.approx(0.85)
    assert [part(found[name], "images")["place"] for name in "yx"] == [1, 2]
    text = shown("leaderboard", "four")
    leagues = [re.sub(r"^#.*\n-.*\n", "", league) for league in text.split("\n\n")[2:6]]
    groups = [league.split()[: 6 + league.startswith("on")] for league in leagues]
    assert [group[0] for group in groups] == ["transductive:", "on", "on", "not"]
    assert " ".join(groups[1]) == "on images only, no pre-training: 1 y" and groups[2][-2:] == ["–", "z"]
    assert "no overall rank" in text
    assert "on images: +10.0 points" in shown("compare", "y", "x")


def test_a_heads_revisions_and_its_use_without_an_encoder_are_rows_of_their_own(shown):
    revised = entrant("mine", 0.1)
    for each in revised:
        each["identity"]["learner"] |= {"package": "toys+own", "revision": "1+2"}
        each["id"] = hash_json(each["identity"])
    save(entrant("mine") + revised + entrant("mine", tasks="cd", is_head=False))
    scores = [
        (name.split()[:2], row["area"] and row["area"]["mean"]) for name, row in rows(shown, "four").items()
    ]
    assert scores[0] == (["mine", "[own"], pytest.approx(0.65)) and scores[2] == (["mine", "[no"], None)


def test_selectors_stand_against_random_labels(shown, cli):
    save(BASELINE + entrant("probe", 0.05, selector="wise") + entrant("probe", 0.01, selector="rash"))
    assert rows(shown, "four")["probe @ wise"]["labels_saved"] == pytest.approx(2)
    assert "probe @ wise against probe @ rash: +4.0 points" in shown("compare", "wise", "rash")
    assert "probe against probe @ wise: -5.0 points" in shown("compare", "random", "wise")
    assert "Did you mean 'rash'" in cli("compare", "wise", "rush", "--plugin", "four.py", status=2).stderr


def test_each_head_under_a_condition_stands_against_itself_on_the_same_clean_tasks(shown):
    noisy = entrant("probe", -0.1, noise=0.2) + entrant("good", [-0.05, 0.03, 0.03, 0.03], noise=0.2)
    save(BASELINE + entrant("good", 0.05) + entrant("untried", 0.2) + noisy)
    found = rows(shown, "four-robust")
    assert list(found) == ["good", "probe"] and found["good"]["area"]["mean"] == pytest.approx(0.56)
    assert [part(row, "wrong")["change_from_clean"] for row in found.values()] == pytest.approx([-0.04, -0.1])
    assert "56.0 (-4.0)" in shown("leaderboard", "four-robust")
    assert rows(shown, "four")["good"]["area"]["mean"] == pytest.approx(0.6)


def test_a_condition_is_the_axis_of_a_board_and_of_a_plot(cli):
    older = [record("x", size, repeat, 0.9, dataset="a") for size in (1, 2) for repeat in range(3)]
    noisy = [
        trial(name, "a", size, repeat, 0.9 - noise * loss, noise)
        for name, loss, noises in (("x", 1, (0.1, 0.4)), ("y", 0.5, (0, 0.1, 0.4)))
        for noise in noises
        for size in (1, 2)
        for repeat in range(3)
    ]
    save([*older, *noisy, trial("x", "b", 1, 0, 0.5)])
    boards = json.loads(cli("leaderboard", "--axis", "noise", "--format", "json").stdout)
    assert [board["title"] for board in boards] == [f"a · learning-curve(per_class={n})" for n in (1, 2)]
    best, worst = boards[0]["rows"]
    assert best["learner"] == "y" and len(worst["commands"]) == 3
    assert {cell["point"]["noise"]: cell["mean"] for cell in worst["points"]} == pytest.approx(
        {0: 0.9, 0.1: 0.8, 0.4: 0.5}
    )
    figure = dataeff.plot(axis="noise")
    axes = figure.axes[0]
    assert list(axes.lines[0].get_xdata()) == [0, 0.1, 0.4] and axes.get_xscale() == "linear"
    assert axes.get_xlabel() == "noise" and axes.lines[0].get_linestyle() == "-"
    assert [text.get_text() for legend in figure.legends for text in legend.get_texts()] == ["y", "x"]
    assert not any(axes.get_legend() for axes in figure.axes)
    assert set(dataeff.leaderboard(axis="noise").to_frame().columns) >= {"noise", "per_class"}
    assert "Did you mean 'noise'" in cli("leaderboard", "--axis", "nois", status=2).stderr
    assert "No result varies noise" in cli("leaderboard", "--axis", "noise", "-d", "b", status=2).stderr


@pytest.mark.slow
def test_a_benchmarks_shipped_tasks_stay_out_of_other_reports_and_a_run_joins_its_rows(shown, monkeypatch):
    other = [record("other", size, 0, 0.5) for size in (1, 2)]
    shipped = Registry(save(BASELINE + entrant("good", 0.05) + other, "shipped.json"))
    monkeypatch.setattr("dataeff_reports.records.selection.reference_registry", lambda: shipped)
    for words in (["leaderboard", "--metric", "accuracy"], ["forecast", "--at", "9"]):
        assert "toy · " in (text := shown(*words, "--reference")) and "a · " not in text
        assert "a · " in shown(*words, "four", "--reference")

    task = dataeff.BenchmarkTask("Digits", "images", "digits", "raw")
    benchmark = dataeff.Benchmark(
        name="small", version=1, tasks=(task,), protocol="learning-curve", sizes=(1, 2)
    )
    block = dataeff.Block(
        datasets="digits", learners="raw", protocols="learning-curve(per_class=[1, 2])", repeats=3
    )
    suite = dataeff.Suite("", [block], benchmark=benchmark)
    dataeff.run(suite, registry="shipped.json", quiet=True)
    result = dataeff.run(suite, heads="nearest-mean", quiet=True)
    [board] = result.leaderboard().scoreboards
    scores = {score.row.label: score.score.mean for score in board.scores}
    assert str(result).startswith("The small benchmark, version 1") and scores.keys() == {
        "probe",
        "nearest-mean",
    }
    assert scores["nearest-mean"] == pytest.approx(
        np.mean([each["metrics"]["accuracy"] for each in result.records])
    )
    assert str(dataeff.run(suite, seed=1, quiet=True)).startswith("digits · learning-curve")
