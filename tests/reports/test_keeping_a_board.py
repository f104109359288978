"""What the keeper of a benchmark's board sees when results are stale, foreign, tuned or mistyped."""

import copy
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import ROOT, shell, stored, write
from four_tasks import BASELINE, SUITES, entrant, rows, with_identity
from scipy import stats as scipy_stats
from synthetic import curve, record, save, unwrapped

import dataeff_core as dataeff
from dataeff_core.store import Registry

PINNED = SUITES.replace("[kind])", '[kind], fingerprint="0123456789abcdef", encoder_revision=1)')
DISCLOSING = SUITES.replace(
    "conditions=conditions", 'conditions=conditions, disclosures={"good": "It saw A."}'
)


@pytest.fixture
def shown(cli):
    write("four.py", PINNED)
    return lambda *words, **options: cli(*words, "--plugin", "four.py", **options).stdout


def ranks(shown, *words):
    return {name: row["rank"] for name, row in rows(shown, "four", *words).items()}


def named_everywhere(shown, records, *phrases):
    """Merge a contributor's file, and check that `merge`, `verify` and the board all have the phrases."""
    texts = [shown("merge", save(records, "theirs.json")), shown("verify"), shown("leaderboard", "four")]
    for text in texts:
        assert all(phrase in " ".join(text.split()) for phrase in phrases), text


def test_a_row_that_was_edited_between_its_tasks_has_no_rank_and_says_why(shown, cli):
    save(BASELINE + entrant("good", 0.05))
    mine = entrant("mine", 0.2)
    for each in mine:
        source = "edited" if each["dataset"]["name"] == "c" else "first"
        each["provenance"] |= {"sources": {"learner": source}, "third_party": ["learner"]}
    named_everywhere(shown, mine, "mine: mixes trials from different versions", "C ran other code")
    assert ranks(shown) == {"good": 1, "probe": 2, "mine": None}
    assert "mine has no score" in cli("compare", "mine", "probe", "--plugin", "four.py", status=2).stderr


def test_a_head_is_not_mixed_because_its_tasks_have_encoders_from_plugin_files(shown):
    records = copy.deepcopy(BASELINE) + entrant("good", 0.05)
    for each in records:
        each["provenance"] |= {"packages": {"toys": None}, "sources": {"learner": each["learner"]["name"]}}
    save(records)
    assert ranks(shown) == {"good": 1, "probe": 2}


def test_a_row_that_mixes_versions_has_no_rank_on_a_plain_board_either(cli):
    mixed = curve("mixed", {1: 0.9})
    mixed[0]["provenance"] = {"packages": {}, "sources": {"learner": "edited"}}
    save(mixed + curve("a", {1: 0.8}) + curve("b", {1: 0.7}))
    [board] = dataeff.leaderboard().boards
    assert [(each.row.label, each.rank) for each in board.standings] == [("a", 1), ("b", 2), ("mixed", None)]
    assert "mixed mixes trials" in cli("verify").stdout


def test_rows_on_other_data_do_not_count_however_many_they_are(shown):
    save(BASELINE + entrant("good", 0.05))
    theirs = [each for name in ("probe", "p", "q", "r") for each in entrant(name, 0.3, tasks="d")]
    theirs = [with_identity(each, fingerprint="f" * 16) for each in theirs]
    named_everywhere(
        shown, theirs, "48 trials of p, probe, q, r cannot count", f"D has the fingerprint {'f' * 16}"
    )
    assert ranks(shown) == {"good": 1, "probe": 2}
    assert rows(shown, "four")["probe"]["area"]["mean"] == pytest.approx(0.55)


def test_a_revised_encoder_is_marked_and_its_heads_are_not_ranked_with_the_others(shown):
    save(BASELINE + entrant("good", 0.05))
    revised = [
        with_identity(each, learner=each["identity"]["learner"] | {"revision": 2})
        for each in entrant("mine", 0.3, tasks="cd")
    ]
    mine = entrant("mine", 0.3, tasks="ab") + revised
    named_everywhere(shown, mine, "its plain is revision 2 of toys", "mine: incomplete on C, D")
    assert ranks(shown) == {"good": 1, "probe": 2, 'plain(head="mine") [toys r2 toys r1]': None, "mine": None}


def test_trials_of_another_seed_are_named_even_where_they_are_all_there_is(shown, cli):
    other_seed = entrant("mine", 0.3, seed=1)
    save(other_seed, "alone.json")
    alone = cli("leaderboard", "four", "--registry", "alone.json", "--plugin", "four.py")
    assert "the seed is 1, not 0" in alone.stderr
    save(BASELINE)
    named_everywhere(shown, other_seed, "48 trials of mine cannot count: the seed is 1, not 0.")


def test_shipped_trials_that_cannot_be_ranked_do_not_crowd_ones_own_board(shown, monkeypatch):
    shipped = BASELINE + entrant("partial", 0.1, tasks="ab") + entrant("seeded", seed=1)
    registry = Registry(save(shipped, "shipped.json"))
    monkeypatch.setattr("dataeff_reports.records.selection.reference_registry", lambda: registry)
    save(entrant("mine", 0.05) + entrant("begun", tasks="a"))
    assert ranks(shown, "--reference") == {"mine": 1, "probe": 2, "begun": None}
    assert "seeded" not in shown("leaderboard", "four", "--reference")


@pytest.mark.parametrize(
    "words",
    [["leaderboard"], ["compare", "a", "b"], ["plot"], ["forecast", "--at", "9"], ["export"], ["verify"]],
)
def test_a_mistyped_registry_is_an_error(cli, words):
    for more in ([], ["--reference"]):
        assert "no registry reslts.json" in cli(*words, "--registry", "reslts.json", *more, status=2).stderr


def on_dev(records):
    for each in records:
        each["protocol"]["params"]["dev"] = True
    return [with_identity(r, protocol=r["identity"]["protocol"] | {"params": {"dev": True}}) for r in records]


def grid(gains):
    return [
        each
        for shrink, gain in gains.items()
        for each in entrant("mine", gain, params={"head.shrink": shrink})
    ]


@pytest.mark.slow
def test_the_dev_split_has_a_board_of_its_own_where_each_setting_has_a_rank(shown):
    save(BASELINE + entrant("good", 0.05) + on_dev(entrant("probe", 0.1) + grid({1: 0.15, 2: 0.2})))
    assert ranks(shown, "--dev") == {"mine(shrink=2)": 1, "mine(shrink=1)": 2, "probe": 3}
    assert shown("leaderboard", "four", "--dev").startswith("The four benchmark, version 7 · dev split")
    assert "dev split" in (text := shown("compare", "mine(shrink=1)", "probe", "four", "--dev"))
    assert "+5.0 points" in text
    assert "dev split" in dataeff.plot(suite="four", dev=True, plugins="four.py").axes[0].get_title("left")
    for words in ([], ["four"], ["four", "--tasks"], ["-d", "a"], ["--format", "html"]):
        assert "shrink" not in shown("leaderboard", *words)


@pytest.mark.slow
def test_a_grid_on_the_test_sets_takes_one_rank_as_the_best_of_so_many(shown):
    save(BASELINE + entrant("good", 0.05) + grid({1: 0.1, 2: 0.2, 3: 0.15}))
    assert ranks(shown) == {"mine(shrink=2)": 1, "good": 2, "probe": 3}
    assert rows(shown, "four")["mine(shrink=2)"]["best_of"] == 3
    for words in ([], ["--format", "latex"], ["--format", "html"], ["--one-table"]):
        assert "(best of 3)" in shown("leaderboard", "four", *words).replace("<wbr>", "")
    assert "mine(shrink=1) (one of 3)" in shown("leaderboard", "four", "--head", "mine(shrink=1)")
    assert "+10.0 points" in shown("compare", "mine(shrink=1)", "probe")


@pytest.mark.slow
def test_a_disclosure_stands_wherever_its_row_does_and_a_terminal_points_to_it(shown):
    write("four.py", DISCLOSING)
    save(BASELINE + entrant("good", 0.05) + entrant("poor", -0.05))
    for format in ("markdown", "latex", "csv", "json", "html"):
        assert "good: It saw A." in shown("leaderboard", "four", "--format", format)
    for words in (
        [],
        ["--one-table"],
        ["--column", "wins"],
        ["-d", "a"],
        ["--by", "encoder", "--head", "good"],
    ):
        assert "good: It saw A." in shown("leaderboard", "four", *words, "--format", "markdown")
        text = unwrapped(shown("leaderboard", "four", *words))
        assert "good: It saw A." in text or "`dataeff compare` has a caveat on good." in text
    assert "good: It saw A." in shown("compare", "good", "probe")
    assert "good: It saw A." in shown("forecast", "four", "--at", "9")
    shown("plot", "four", "--out", "four.svg")
    assert "good: It saw A." in Path("four.svg").read_text()
    assert "It saw A." not in shown("leaderboard", "four", "--head", "poor")


def test_a_verdict_is_the_paired_test_over_tasks(shown):
    gains = [0.12, 0.03, 0.02, -0.04]
    save(BASELINE + entrant("uneven", gains, scatter=1e-4))
    expected = scipy_stats.ttest_1samp(gains, 0)
    [compared] = dataeff.compare("uneven", "probe", plugins="four.py")
    assert compared.overall.on_these_tasks.is_real and not compared.overall.is_real
    assert compared.overall.p_value == pytest.approx(expected.pvalue, abs=0.002)
    interval = compared.overall.on_new_tasks.interval
    assert interval == pytest.approx(tuple(expected.confidence_interval()), abs=5e-4)
    assert [row["best"] for row in rows(shown, "four").values()] == [True, True]
    assert "on new tasks), ahead on 3 of 4 tasks, which chance could explain." in unwrapped(compared)
    text = unwrapped(shown("leaderboard", "four"))
    assert "wins on 3 of 4 tasks, a gap that holds on these tasks but may not on others." in text
    header = next(line for line in str(compared).splitlines() if line.startswith("part"))
    assert "on new data" in header and "on new tasks" in header


def test_a_row_that_wins_all_of_a_few_tasks_is_judged_on_those_and_the_verdict_says_so(shown):
    gains = [0.12, 0.01, 0.01, 0.01]
    save(BASELINE + entrant("steady", gains, scatter=1e-4))
    assert scipy_stats.ttest_1samp(gains, 0).pvalue > 0.05
    assert [row["best"] for row in rows(shown, "four").values()] == [True, False]
    assert "on new data of these tasks) and wins on 4 of 4" in unwrapped(shown("leaderboard", "four"))
    for pair in (["steady", "probe"], ["probe", "steady"]):
        [compared] = dataeff.compare(*pair, plugins="four.py")
        assert compared.differences[0].winner == "steady"
        assert "4 tasks are too few to tell whether it holds on others." in compared.conclusions()


def test_tasks_that_agree_by_chance_are_no_surer_than_their_own_data(shown):
    mine = entrant("mine", 0.001)
    for each in mine:
        each["metrics"]["accuracy"] += 0.05 * (-1) ** each["repeat"]
    save(BASELINE + mine)
    [compared] = dataeff.compare("mine", "probe", plugins="four.py")
    assert compared.overall.wins == 4 and not compared.overall.is_real


def test_places_count_only_the_rows_under_one_heading(shown):
    others = [
        each
        for name, gain in (("big", 0.2), ("small", -0.1))
        for each in entrant(name, gain, tasks="ab", is_head=False, pretrained=True)
    ]
    save(BASELINE + entrant("good", 0.05) + others)
    lines = shown("leaderboard", "four").splitlines()
    start = lines.index("on images only, pre-trained:")
    assert [line.split()[:2] for line in lines[start + 1 : start + 3]] == [["1", "big"], ["2", "small"]]


def test_the_cost_is_the_methods_own_cpu_time_with_the_encoding_apart(shown):
    new = {"seconds": 608.0, "cpu_seconds": 0.25, "shared_seconds": 602.0, "encoding_seconds": 600.0}
    old = {"seconds": 600.5, "shared_seconds": 600.0}
    save(BASELINE + entrant("new", 0.1, **new) + entrant("old", 0.05, **old))
    found = {name: (row["seconds"], row["encoding_seconds"]) for name, row in rows(shown, "four").items()}
    assert found == {"new": (4 * (3 * 0.25 + 2), 2400), "old": (6, 2400), "probe": (12, 0)}
    assert re.search(r"11 s \| +40 min", shown("leaderboard", "four", "--format", "markdown"))
    save(entrant("slow", 0.1, **new | {"cpu_seconds": 1.5}))
    assert "one repeat takes A 11 s and B 26 s" in shown("compare", "new", "slow")


def test_the_seconds_of_a_frame_add_up_to_what_the_run_took():
    cached = {"seconds": 601.0, "shared_seconds": 600.0, "encoding_seconds": 600.0}
    trials = [record("a", 1, repeat, 0.5, **cached) for repeat in range(3)]
    trials[0]["waited_seconds"] = 600.0
    save(trials)
    assert dataeff.load_frame().seconds.sum() == 603


def test_one_table_has_the_score_and_bolds_the_best_and_marks_the_pool(shown):
    save(BASELINE + entrant("good", [0.2, 0.2, 0.2, 0.19], uses_unlabelled=True))
    lines = shown("leaderboard", "four", "--one-table", "--format", "markdown").splitlines()
    header, _, good, probe = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line
    )
    assert header == ["method", "score", *"ABCD"] and (good[0], probe[0]) == ("good (pool)", "probe")
    assert all(cell.startswith("**7") for cell in good[1:]) and "**" not in "".join(probe)


def test_latex_carries_no_advice_for_the_command_line(shown):
    save(grid({1: 0.1, 2: 0.2}) + [record(name, 1, 0, 0.9) for name in "xy"])
    text = shown("leaderboard")
    assert all(flag in text for flag in ("--reference", "--dev", "--repeats"))
    latex = shown("leaderboard", "--format", "latex")
    assert "the baseline" in latex and "One repeat" in latex and "-{}-" not in latex


def test_a_figure_ends_at_the_benchmarks_last_size(shown):
    save(BASELINE + entrant("good", 0.05))
    [axes] = dataeff.plot(suite="four", plugins="four.py").axes
    assert [list(line.get_xdata()) for line in axes.lines] == [[1, 2, 4]] * 2


def test_runs_and_comparisons_come_as_frames(shown):
    save(BASELINE + entrant("good", [0.1, 0.1, 0.02, -0.02]))
    comparisons = dataeff.compare("good", "probe", plugins="four.py")
    frame = comparisons.to_frame().set_index("part")
    assert isinstance(comparisons, list) and frame.equals(comparisons[0].to_frame().set_index("part"))
    assert frame.loc["D", "difference"] == pytest.approx(-0.02) and frame.loc["score", "wins"] == 3
    assert frame.loc["score", "low_on_new_tasks"] < 0 < frame.loc["score", "low_on_new_data"]
    work = {"datasets": "digits", "learners": "raw(head=nearest-mean)", "registry": "run.json"}
    result = dataeff.run(**work, protocols="learning-curve(per_class=[1, 2])", quiet=True)
    assert list(result.to_frame().accuracy) == [each["metrics"]["accuracy"] for each in result.records]


def test_the_csv_and_the_frame_are_one_table(shown):
    import pandas as pd

    save(BASELINE + entrant("good", 0.05) + curve("other", {1: 0.5, 2: 0.6}))
    shown("leaderboard", "--out", "board.csv")
    written, frame = pd.read_csv("board.csv"), dataeff.leaderboard(plugins="four.py").to_frame()
    assert list(written) == list(frame) and np.allclose(written["mean"], frame["mean"])


@pytest.mark.slow
def test_the_workflow_samples_each_contributor_and_publishes_a_mismatch(cli):
    text = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/publishing.md").read_text("utf-8"), re.DOTALL)[1]
    workflow = yaml.safe_load(text)
    scripts = {
        name: [step["run"] for step in job["steps"] if "run" in step]
        for name, job in workflow["jobs"].items()
    }
    for name, job in workflow["jobs"].items():
        may_write = "write" in job.get("permissions", workflow["permissions"]).values()
        assert may_write != any("plugins.txt" in script for script in scripts[name])

    work = ["run", "-d", "digits", "-l", "raw(head=nearest-mean)", "-p", "learning-curve(per_class=1)"]
    cli(*work, "--repeats", "40", "--registry", "ada.json")
    cli(*work, "--seed", "1", "--registry", "bob.json")
    [forged] = stored("bob.json")
    forged["metrics"]["accuracy"] = 0.99
    save([forged], "bob.json")
    for name in ("ada", "bob"):
        cli("merge", f"{name}.json", "--registry", "all.json", "--contributor", name)
    verify = scripts["verify"][-1]
    cli(*verify.partition("||")[0].split()[1:], status=1)
    shell("bash", "-ec", f"dataeff() {{ return 1; }}; {verify}")  # that status does not stop the job
    checked = Counter((r["contributor"], r["rerun"]["status"]) for r in stored("all.json") if "rerun" in r)
    assert checked == {("ada", "same"): 5, ("bob", "differs"): 1}
    assert "1 of 41 DIFFER" in cli("leaderboard", "--registry", "all.json", "--format", "html").stdout
