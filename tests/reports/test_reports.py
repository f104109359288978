import csv
import io
import json
import re
import shlex
from pathlib import Path

import pytest
from conftest import TOYS, stored, write
from markdown_it import MarkdownIt
from PIL import Image
from scipy.stats import ttest_rel
from synthetic import curve, record, save

GOOD, POOR = {1: 0.6, 10: 0.8, 100: 0.9}, {1: 0.5, 10: 0.7, 100: 0.8}
HOSTILE = ["<script>alert(1)</script>", "a|b_c%", "=SUM(A1)", "_x_ *y* $z$ \\input{f}"]


@pytest.fixture
def board(cli):
    def rows_of(records, *flags):
        save(records)
        [found] = json.loads(cli("leaderboard", "--format", "json", *flags).stdout)
        return {row["learner"]: row for row in found["rows"]}

    return rows_of


def test_area_ranks_and_pairing_tells_apart_what_intervals_cannot(board):
    near, twin = ({size: mean - gap for size, mean in GOOD.items()} for gap in (0.01, 0))
    rows = board(
        curve("good", GOOD) + curve("twin", twin) + curve("near", near) + curve("poor", POOR),
        "--target",
        "85%",
    )
    assert [(name, row["best"]) for name, row in rows.items()][2:] == [("near", False), ("poor", False)]
    assert (
        rows["good"]["best"]
        and rows["twin"]["best"]
        and rows["near"]["area"]["high"] > rows["good"]["area"]["mean"]
    )
    assert rows["good"]["area"]["mean"] == pytest.approx(0.775, abs=0.002) and rows["good"]["seconds"] == 3
    assert rows["good"]["labels_needed"]["size"] == pytest.approx(31.6, rel=0.05)
    assert rows["poor"]["labels_needed"]["text"] == "> 100"


def test_leaving_out_or_failing_the_hard_trials_cannot_win(board):
    flaky = [*curve("flaky", {1: 0.9, 10: 0.9, 100: 0.9}), record("flaky", 1, 0, None)]
    rows = board(curve("poor", POOR) + curve("shirker", {100: 0.95}) + flaky)
    assert {name: row["rank"] for name, row in rows.items()} == {"poor": 1, "flaky": None, "shirker": None}
    assert "missing per_class=1" in rows["shirker"]["flags"][0] and rows["flaky"]["flags"] == [
        "1 failed trial"
    ]
    assert board([], "-p", "learning-curve(per_class=100)")["shirker"]["rank"] == 1


def test_a_report_loads_a_plugin_once(cli):
    plugin = write("broken.py", "raise ValueError('unfinished')")
    warnings = cli("leaderboard", "lake-runs", "--reference", "--plugin", plugin, "--format", "html").stderr
    assert warnings.count("unfinished") == 1


@pytest.mark.parametrize(("repeats", "marks"), [(1, 0), (5, 4)])
def test_one_repeat_marks_no_row(cli, repeats, marks):
    save(curve("good", GOOD) + curve("poor", POOR, repeats))
    table = cli("leaderboard").stdout
    assert table.count("*") == marks and ("One repeat cannot tell" in table) == (not marks)


def test_a_lucky_few_draws_do_not_beat_many(board):
    many = [record("many", 1, repeat, score) for repeat, score in enumerate([0.9, 0.9, 0.5, 0.5])]
    rows = board(many + [record("few", 1, repeat, 0.8) for repeat in range(2)])
    assert rows["many"]["rank"] == 1 and rows["many"]["points"][0]["repeats"] == 4


def test_a_row_that_mixes_versions_of_a_plugin_file_is_flagged(board):
    other = record("a", 1, 1, 0.5, provenance={"packages": {}, "sources": {"learner": "b"}})
    assert "different versions" in board([record("a", 1, 0, 0.5), other])["a"]["flags"][0]


def test_tracks_are_never_mixed(cli):
    variants = [{}, {"validation": 5}, {"dataset": "other"}, {"pretrained": "ImageNet"}]
    save([r for number, more in enumerate(variants) for r in curve(f"l{number}", GOOD, **more)])
    assert [len(b["rows"]) for b in json.loads(cli("leaderboard", "--format", "json").stdout)] == [1] * 4
    assert "Did you mean 'other'" in cli("leaderboard", "-d", "othr", status=2).stderr


def test_a_sweep_is_chosen_by_validation_and_never_by_the_test_set(board, cli):
    scores = {(1, 0): (0.6, 0.9), (2, 0): (0.99, 0.1), (1, 1): (0.99, 0.2), (2, 1): (0.7, 0.8)}
    sweep = [
        record("a", 1, repeat, test, params={"k": k}, validation=5, metrics={"validation_accuracy": held})
        for (k, repeat), (test, held) in scores.items()
    ]
    assert board(sweep, "--select", "validation")["a(k=grid(1, 2))"]["area"]["mean"] == pytest.approx(0.65)
    cli("leaderboard", "--select", "test", status=2)


def test_compare_finds_the_crossing_and_tests_each_size(cli):
    first, second = curve("a", {1: 0.5, 10: 0.7, 100: 0.9}), curve("b", {1: 0.6, 10: 0.75, 100: 0.85})
    save(first + second)
    [found] = json.loads(cli("compare", "a", "b", "--json").stdout)
    assert [point["winner"] for point in found["points"]] == ["b", "b", "a"]
    [crossing] = found["crossings"]
    assert (
        crossing["size"] == pytest.approx(31.6, rel=0.1)
        and crossing["confirmed"]
        and crossing["ahead_after"] == "a"
    )
    raw = [
        ttest_rel(*([r["metrics"]["accuracy"] for r in c[i : i + 5]] for c in (first, second))).pvalue
        for i in (0, 5, 10)
    ]
    assert [point["p_value"] for point in found["points"]] == pytest.approx(raw, rel=1e-3)


def test_compare_gives_the_ratio_of_labels_and_takes_regularizers(cli):
    save(
        curve("a", POOR | {100: 0.9}, noise=0)
        + curve("a", {1: 0.7, 10: 0.9, 100: 0.95}, noise=0, regularizer="sed")
    )
    for arguments in (["a+sed", "a"], ["a", "a", "-r", "sed"]):
        assert "a needs 10.0 times the labels of a + sed" in cli("compare", *arguments).stdout


def test_compare_names_no_winner_on_too_few_repeats(cli):
    save(curve("a", GOOD, 2) + curve("b", POOR, 9) + curve("c", POOR, seed=1))
    text = cli("compare", "a", "b").stdout
    assert "Too few repeats" in text and "is better" not in text
    assert "no draw in common" in cli("compare", "a", "c", status=2).stderr


def test_forecast_answers_or_declines_for_each_curve(cli):
    law = {size: 0.95 - 0.6 * size**-0.5 for size in (5, 10, 20, 50, 100)}
    save(curve("law", law, 40) + curve("short", GOOD))
    answer, refusal = json.loads(cli("forecast", "--at", "400", "--json").stdout)
    assert answer["estimate"]["low"] < 0.92 < answer["estimate"]["high"] and "needs 4" in refusal["declined"]
    assert "declined" in cli("forecast", "--target", "0.9").stdout


def test_text_fits_the_terminal(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    save(curve("long-" * 20, {2**n: 0.5 + n / 40 for n in range(12)}))
    text = cli("leaderboard").stdout
    assert max(map(len, text.splitlines())) <= 80 and "2048" in text


def test_times_without_a_cpu_time_are_upper_bounds(cli):
    save(curve("older", GOOD) + [each | {"cpu_seconds": 2} for each in curve("newer", POOR)])
    assert "3.0 s" not in cli("leaderboard").stdout
    for format in ("markdown", "html"):
        text = cli("leaderboard", "--format", format).stdout
        assert "≤ 3.0 s" in text and "6.0 s" in text and "≤ 6.0 s" not in text and "upper bound" in text


def test_names_stay_text_in_every_format(cli):
    save([r for name in HOSTILE for r in curve(name, GOOD)])
    tokens = MarkdownIt().enable("table").parse(cli("leaderboard", "--format", "markdown").stdout)
    assert set(HOSTILE) <= {
        t.children[0].content for t in tokens if t.children and t.children[0].type == "text"
    }
    for command in ("leaderboard", "export"):
        rows = csv.DictReader(io.StringIO(cli(command, "--format", "csv").stdout))
        assert {row["learner"] for row in rows} == {name.replace("=", "'=") for name in HOSTILE}
    latex = cli("leaderboard", "--format", "latex").stdout
    assert r"a\textbar{}b\_c\%" in latex and r"\input" not in latex and r"\toprule" in latex
    assert "<script>alert" not in cli("leaderboard", "--format", "html").stdout
    cli("plot", "--out", "names.svg")
    assert "<script>" not in Path("names.svg").read_text()


def test_plots_are_written_in_each_format(cli):
    save(curve("a", GOOD) + curve("b", POOR))
    for name in ("p.png", "p.pdf"):
        cli("plot", "--out", name)
    colours = {colour for _, colour in Image.open("p.png").convert("RGB").getcolors(10**6)}
    assert {(0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)} <= colours and Path("p.pdf").read_bytes().startswith(
        b"%PDF"
    )
    cli("plot", "--out", "p.txt", status=2)
    cli("leaderboard", "--out", "results.json", status=2)


def test_a_rows_command_reproduces_it(cli, board):
    cli(
        "run",
        *TOYS,
        "-d",
        "blobs",
        "-l",
        "logged(tag='a b')",
        "-p",
        "learning-curve(per_class=[2,3])",
        "--seed",
        "4",
    )
    [row] = board([]).values()
    Path("toys.py").write_text(Path(TOYS[1]).read_text())
    cli(*shlex.split(row["commands"][0])[1:], "--registry", "again.json")
    assert {r["id"] for r in stored("again.json")} == {r["id"] for r in stored()}


def test_reproduce_sets_ours_beside_the_papers(cli):
    ours = [record("cnn1", 50, n, 0.90 + n / 100, dataset="mnist", validation=1000) for n in range(3)]
    save([*ours, record("cnn2", 50, 0, 0.8, dataset="mnist", validation=1000, params={"epochs": 2})])
    found = json.loads(cli("reproduce", "mnist-curve", "--json").stdout)
    cells = {(c["published"]["learner"], c["published"]["point"]["per_class"]): c for c in found}
    assert cells["cnn1", 50]["difference"]["mean"] == pytest.approx(0.91 - 0.9032)
    assert cells["cnn1", 50]["measured"]["repeats"] == 3 and cells["higsfa", 50]["status"] == "not run"
    assert "epochs=2" in cells["cnn2", 50]["other_settings"]
    assert "other settings than the paper's" in cli("reproduce", "mnist-curve").stdout


@pytest.mark.slow
def test_reproduce_says_when_its_means_are_trimmed(cli):
    assert "the 1 best and 1 worst are dropped" in cli("reproduce", "hint-mnist-cpu", "--reference").stdout
    assert "are dropped" not in cli("reproduce", "mnist-curve", "--reference").stdout


def test_compare_takes_the_newest_revision_unless_told(cli):
    newer = curve("a", GOOD)
    for each in newer:
        each["identity"]["learner"]["revision"], each["id"] = 2, "2" + each["id"]
    save(curve("a", POOR) + newer + curve("b", POOR))
    assert "a [toys r2] is better" in cli("compare", "a", "b").stdout
    assert "A = a [toys r1]" in cli("compare", "a [toys r1]", "a").stdout
    assert "Removed 15" in cli("remove", "-l", "a", "--revision", "1", "--yes").stdout


def test_times_on_a_gpu_are_marked_and_never_averaged_with_those_on_a_cpu(board, cli):
    def on_gpu(records):
        return [
            each | {"seconds": 0.25, "provenance": each["provenance"] | {"device": "cuda"}}
            for each in records
        ]

    both = curve("both", GOOD)
    both = [r for r in both if r["repeat"] < 2] + on_gpu(r for r in both if r["repeat"] >= 2)
    rows = board(both + on_gpu(curve("gpu", POOR)))
    times = {name: (row["seconds"], row["timed_on_gpu"]) for name, row in rows.items()}
    assert times == {"both": (3, False), "gpu": (0.75, True)}
    text = cli("leaderboard", "--column", "time").stdout
    assert re.findall(r"[\d.]+ s\b(?: \(GPU\))?", text) == ["3.0 s", "0.8 s (GPU)"]
