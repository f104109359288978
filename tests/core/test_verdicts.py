"""A verdict holds on new data, and says no more than is known."""

import importlib
import json
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, TOYS, stored, write
from scipy import stats as scipy_stats
from synthetic import curve, record, save, unwrapped

import dataeff_core as dataeff
from dataeff_core.store import sampling_of
from dataeff_core.store.blocks import pack, unpack
from dataeff_reports.boards.curves import gap
from dataeff_reports.render.leaderboard import Leaderboard


def with_blocks(learner, table, **sampling):
    """One record for each row of a table of repeats by blocks."""
    records = [record(learner, 1, repeat, row.mean()) for repeat, row in enumerate(table)]
    for each, row in zip(records, table, strict=True):
        each["sampling"] |= {"blocks": {"accuracy": pack(row - row.mean())}, **sampling}
    return records


def only_difference(*methods, **options):
    [[found]] = (comparison.differences for comparison in dataeff.compare(*methods, **options))
    return found


def rows(cli, *flags):
    [board] = json.loads(cli("leaderboard", "--format", "json", *flags).stdout)
    return {row["learner"]: row for row in board["rows"]}


@pytest.mark.parametrize(
    ("share", "folds", "trained_on"), [(0, 1, 0), (0.5, 1, 0.5), (0.05, 5, 0.25), (0.2, 5, 0.4)]
)
def test_the_variance_is_that_of_a_two_way_table(share, folds, trained_on):
    random = np.random.RandomState(0)
    first, second = 0.6 + 0.03 * (
        random.randn(2, 6, 32) + random.randn(2, 1, 32) + 0.2 * random.randn(2, 6, 1)
    )
    save(
        [
            r
            for name, t in (("a", first), ("b", second))
            for r in with_blocks(name, t, share=share, crossed=share > 0, folds=folds)
        ]
    )
    table = first - second
    residuals = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    noise = np.square(residuals).sum() / (5 * 31) / (6 * 32)
    draws, test = max(table.mean(1).var(ddof=1) / 6, noise), table.mean(0).var(ddof=1) / 32 - noise
    overlap = 2 * np.sqrt(test * draws * 6 * trained_on)
    draws, test = draws * (1 + 6 * share), test * (1 + share)
    freedom = (draws + test) ** 2 / (draws**2 / 5 + test**2 / 31)
    expected = 2 * scipy_stats.t.sf(abs(table.mean()) / np.sqrt(draws + test + overlap), freedom)
    assert only_difference("a", "b").p_value == pytest.approx(expected, rel=0.02)


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "studies")
    return importlib.import_module("verdicts")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("protocol", "most", "power"), [("held out", 0.07, 0.7), ("cross-validation", 0.05, 0.6)]
)
def test_equal_learners_seldom_have_a_winner_and_unequal_ones_do(study, protocol, most, power):
    settings = [study.Setting(protocol, 240, 8, "stable", data) for data in ("plain", "groups", "unequal")]
    false, by_draws_alone = np.mean(
        [study.compared(s, [1, 1], seed) for s in settings for seed in range(80)], 0
    )
    assert false <= most and by_draws_alone > 0.2
    assert np.mean([study.compared(settings[0], [1, 2], seed)[0] for seed in range(20)]) > power


@pytest.mark.slow
def test_one_of_many_equal_rows_is_seldom_marked_alone(study):
    setting = study.Setting("held out", 240, 4, "stable")
    assert np.mean([study.marks(setting, 6, seed) == 1 for seed in range(100)]) <= 0.06


def test_old_records_pair_with_new_ones_through_the_bound():
    old, new = curve("old", {1: 0.80}, noise=0), curve("new", {1: 0.83}, noise=0)
    for each in old:
        del each["sampling"]
    save(old + new)
    found = only_difference("new", "old")
    assert (
        found.on_new_data.standard_error == pytest.approx(np.sqrt((0.20 + 0.17) / 1000)) and not found.winner
    )


def test_a_cross_validated_trial_tells_its_folds_and_so_does_an_older_record():
    work = {"datasets": "digits", "learners": "raw(head=nearest-mean)", "quiet": True}
    [trial] = dataeff.run(**work, protocols="cv-curve(sizes=20, folds=3)").records
    assert trial["sampling"].pop("folds") == sampling_of(trial)["folds"] == 3


PROTOCOL = """
import attrs, numpy as np
from dataeff_core import Metric, Samples, Summary, hookimpl

@attrs.frozen
class Mine:
    offset: int = 0

    @property
    def summary(self):
        by_item = None if self.offset else lambda labels, answers, _: len(labels) * (labels != answers)
        misses = Metric(higher_is_better=False, unit="", by_item=by_item)
        return Summary(metric="misses", metrics={{"misses": misses}})

    def run(self, data, point, bench):
        order = bench.random("order", {key}).permutation(len(data.train))
        images, labels = data.train.images[order], data.train.labels[order]
        train, test = Samples(images[:42], labels[:42]), Samples(images[42:], labels[42:])
        return {{"misses": self.offset + np.sum(bench.fit(train).predict(test) != test.labels)}}

@hookimpl
def dataeff_protocols():
    return {{"mine": Mine}}
"""
OWN = ["run", *TOYS, "--plugin", "mine.py", "-d", "blobs", "--repeats", 3, "-j", 1]


def test_a_third_party_protocol_gets_blocks_for_a_metric_that_declares_its_values_by_item(cli):
    write("mine.py", PROTOCOL.format(key=1))
    cli(*OWN, "-l", "logged", "-l", "careless", "-p", "mine(offset=grid(0, 1000))")
    sampling = stored()[0]["sampling"]
    assert (
        sampling["crossed"] and sampling["share"] == 0.2 and len(unpack(sampling["blocks"]["misses"])) == 32
    )
    assert only_difference("logged", "careless", protocols="mine(offset=0)").winner == "logged"
    assert "Untested" in cli("compare", "logged", "careless", "-p", "mine(offset=1000)").stdout


def test_trials_that_drew_other_samples_are_not_paired(cli):
    for key, learner in enumerate(["logged", "nearest-neighbour"]):
        write("mine.py", PROTOCOL.format(key=key))
        cli(*OWN, "-l", learner, "-p", "mine")
    assert "no draw in common" in cli("compare", "logged", "nearest-neighbour", status=2).stderr
    assert {row["verdict"] for row in rows(cli).values()} == {"untested"}


@pytest.mark.slow
def test_copies_of_a_test_item_count_once(cli, real_data):
    cli("run", "-d", "mnist-noise", "-l", "logistic", "-p", "learning-curve(per_class=2)")
    assert stored()[-1]["sampling"]["items"] == 10_000  # five copies of each digit


def test_a_noisy_row_and_a_single_repeat_are_not_ties_and_cost_the_others_nothing(cli):
    noisy = [record("noisy", 1, repeat, score) for repeat, score in enumerate([0.9, 0.1, 0.88])]
    save(curve("good", {1: 0.9}) + curve("poor", {1: 0.8}) + noisy + curve("once", {1: 0.95}, 1))
    found = rows(cli)
    verdicts = {name: row["verdict"] for name, row in found.items()}
    assert verdicts == {"once": "untested", "good": "best", "poor": "behind", "noisy": "noisy"}
    assert found["good"]["area"]["repeats"] == 5 and found["good"]["area"]["low"] > 0.8
    assert (found["noisy"]["area"]["low"], found["noisy"]["area"]["high"]) == (0, 1)
    text = cli("leaderboard", "--format", "markdown").stdout
    assert text.count("**") == 2 and "(0.00 to 100.00)" in text


def test_no_spread_is_no_certainty():
    tables = np.full((3, 32), 0.75), np.full((3, 32), 0.5)
    save([r for name, table in zip("ab", tables, strict=True) for r in with_blocks(name, table, items=4)])
    assert only_difference("a", "b").p_value > 0.2


def test_the_interval_on_new_data_is_wilsons_where_only_the_test_set_varies(cli):
    records = [record("a", 1, repeat, 0.99) for repeat in range(3)]
    for each in records:
        del each["sampling"]
    save(records)
    [cell] = rows(cli)["a"]["points"]
    expected = scipy_stats.binomtest(990, 1000).proportion_ci(method="wilson")
    assert (cell["low_on_new_data"], cell["high_on_new_data"]) == pytest.approx(tuple(expected), abs=1e-4)


def test_a_trimmed_rank_goes_with_a_trimmed_test():
    records = curve("a", {1: 0.9}, 7) + curve("b", {1: 0.8}, 7)
    records[0]["metrics"]["accuracy"] = 0.1
    for each in records:
        each["summary"]["trim"] = 1
    save(records)
    found = only_difference("a", "b")
    columns = np.reshape([each["metrics"]["accuracy"] for each in records], (2, 7))
    assert found.gap.mean == pytest.approx(-np.diff(scipy_stats.trim_mean(columns, 1 / 7, axis=1))[0])
    assert found.winner == "a"


def sweep(learner="a"):
    sizes = {5: 0.6, 10: 0.7, 20: 0.77, 40: 0.82}
    records = [
        r
        for k in (1, 2)
        for r in curve(learner, {n: m + k / 50 for n, m in sizes.items()}, params={"k": k}, validation=5)
    ]
    for each in records:
        each["metrics"]["validation_accuracy"] = 1 / each["learner"]["params"]["k"]
    return records


@pytest.mark.slow
def test_select_validation_works_in_every_report_and_a_grid_picked_on_the_test_set_is_named(cli):
    save(sweep() + curve("b", {5: 0.5, 10: 0.6}, validation=5))
    assert "best of a grid of 2" in cli("leaderboard").stdout
    assert "best of a grid" not in cli("leaderboard", "--select", "validation").stdout
    [found] = dataeff.compare("a", "b", select="validation")
    assert found.differences[0].gap.mean == pytest.approx(0.12, abs=0.005)
    assert "a(k=grid(1, 2))" in cli("forecast", "--at", "80", "--select", "validation").stdout
    cli("plot", "--select", "validation", "--out", "p.svg")
    assert "a(k=grid(1, 2))" in Path("p.svg").read_text()


def test_select_validation_does_not_hide_a_failure(cli):
    save([*sweep(), record("a", 5, 0, None, params={"k": 2}, validation=5)])
    [row] = rows(cli, "--select", "validation").values()
    assert row["flags"] == ["1 failed trial"] and row["rank"] is None


def test_a_forecast_that_declines_gives_the_bound_and_what_to_run(cli):
    records = curve("a", {1: 0.6, 10: 0.8}, noise=0)
    for each in records:
        each["summary"]["metric"], each["metrics"] = (
            "balanced_accuracy",
            {"balanced_accuracy": each["metrics"]["accuracy"]},
        )
    save(records)
    text = cli("forecast", "--target", "0.9", "--at", "50").stdout
    assert "shows > 10" in text and "shows ≥ 80.00" in text and "Next, run 4 sizes" in text
    assert "90% balanced accuracy" in text


def test_the_description_length_sums_the_curve_of_log_loss(cli):
    save(
        [
            record("a", size, 0, 0.5, metrics={"log_loss": loss})
            for size, loss in ((1, 1.5), (3, 0.7), (10, 0.6))
        ]
    )
    found = rows(cli, "--metric", "log_loss")["a"]["description_length"]
    assert found["minimum"] == pytest.approx(10 * np.log(10) + 20 * 1.5 + 70 * 0.7)
    assert found["surplus"] == pytest.approx(found["minimum"] - 0.5 * 100) and not found["is_reached"]
    assert (
        "log loss (nats)" in (text := cli("leaderboard", "--metric", "log_loss").stdout) and "> 52.0" in text
    )


def test_no_learner_gains_rank_from_a_dataset_where_it_has_no_rival():
    records = [r for name in "xyz" for r in curve("poor", {1: 0.5, 10: 0.6}, dataset=name)]
    save(records + [r for name in "xy" for r in curve("good", {1: 0.8, 10: 0.9}, dataset=name)])
    [overview] = dataeff.leaderboard().overviews
    assert overview.columns == ["x", "y"]
    firsts = [board.standings[0] for board in dataeff.leaderboard().boards]
    assert [(first.place, first.best) for first in firsts] == [(1, True), (1, True), (None, False)]
    assert [(score.row.label, score.rank) for score in overview.scores] == [("good", 1), ("poor", 2)]


def test_one_table_ranks_across_datasets_with_pre_training_apart(cli):
    means = {"a": (0.9, 0.8, 0.5), "b": (0.7, 0.7, 0.6), "big": (0.95, 0.95, 0.95)}
    records = [
        each
        for name, scores in means.items()
        for dataset, score in zip("xyz", scores, strict=True)
        for each in curve(name, {1: score - 0.1, 10: score}, dataset=dataset, pretrained=name == "big")
    ]
    for each in (each for each in records if each["dataset"]["name"] == "y"):
        each["metrics"]["balanced_accuracy"] = each["metrics"]["accuracy"] - 0.2
    save(records)
    [overview] = dataeff.leaderboard().overviews
    found = [(score.row.title, score.rank, score.score.mean) for score in overview.scores]
    a, b, big = (pytest.approx(sum(scores) / 3 - 0.05 - 0.2 / 3, abs=0.002) for scores in means.values())
    assert found == [("a", 1, a), ("b", 2, b), ("big (pre-trained)", None, big)]
    text = cli("leaderboard").stdout
    assert text.startswith(
        "Across datasets"
    ) and "wins on 2 of 3 tasks, a gap that holds on these" in unwrapped(text)
    assert "By balanced accuracy, since their classes are unequal: y." in unwrapped(text)
    assert "*" not in next(line for line in text.splitlines() if " big " in line)
    save([r for dataset in "xz" for r in curve("part", {1: 0.9, 10: 0.95}, dataset=dataset)], "part.json")
    cli("merge", "results.json", "--registry", "part.json")
    assert "part: incomplete on y; no overall rank" in cli("leaderboard", "--registry", "part.json").stdout
    assert [row["rank"] for row in rows(cli, "-d", "x", "--together").values()] == [1, 2, 1]


def close_rows(seed, count):
    """Rows whose gaps are near the limit of what their repeats and blocks can show."""
    random = np.random.RandomState(seed)
    tables = 0.7 + 0.012 * random.randn(count, 1, 1) + 0.01 * random.randn(count, 4, 1)
    tables = tables + 0.02 * random.randn(count, 4, 32)
    return [each for number, table in enumerate(tables) for each in with_blocks(f"l{number}", table)]


@pytest.mark.slow
def test_the_marks_the_sentence_and_compare_agree():
    outcomes = set()
    for seed in range(25):
        records = close_rows(seed, 2 + seed % 5)
        shown = Leaderboard.of(records)
        first, *others = shown.boards[0].standings
        path = save(records, f"{seed}.json")
        winners = [only_difference(first.row.label, o.row.label, registry=path).winner for o in others]
        assert first.best and [not other.best for other in others] == list(map(bool, winners))
        assert (" beats " in unwrapped(shown)) == all(winners)
        outcomes.add((all(winners), any(winners)))
    assert len(outcomes) == 3


def test_rows_far_behind_do_not_save_the_second():
    first = [record("first", 1, repeat, 0.9) for repeat in range(4)]
    second = [record("second", 1, repeat, score) for repeat, score in enumerate([0.89, 0.88, 0.87, 0.86])]
    poor = [each for number in range(8) for each in curve(f"poor{number}", {1: 0.3}, 4)]
    [board] = Leaderboard.of(first + second + poor).boards
    lead = board.standings[0].lead
    assert 0.02 < lead.p_value < 0.05 and board.standings[1].verdict == "behind"
    assert "first beats second by 2.5 points (0.4 to 4.6 on new data)." in unwrapped(Leaderboard([board]))


def test_no_shipped_interval_is_narrower_on_new_data():
    boards = dataeff.leaderboard("domains", reference=True).boards
    cells = [cell for board in boards for s in board.standings for cell in (s.area, *s.cells.values())]
    pairs = [(cell.estimate, cell.on_new_data) for cell in cells]
    for board in (board for board in boards if len(board.standings) > 1):
        first, second = (standing.row for standing in board.standings[:2])
        gaps = (gap(board.track, first, second, [point], board.metric) for point in board.ranked_points)
        pairs += [(found.on_this_test_set, found.on_new_data) for found in gaps]
    assert len(pairs) > 200
    for here, new in pairs:
        assert new.interval[0] <= here.interval[0] + 1e-12 and here.interval[1] <= new.interval[1] + 1e-12


def test_curves_that_never_meet_give_no_ratio_and_another_head_is_no_grid(cli):
    save(curve("a", {1: 0.3, 50: 0.4}) + curve("a", {1: 0.8, 50: 0.9}, params={"head": "kernel"}))
    text = cli("compare", "a", 'a(head="kernel")').stdout
    assert "every score of a lies below the whole curve" in text and "times" not in text
    assert "grid" not in cli("leaderboard").stdout


def episodes(learner, scores):
    """One trial, whose blocks each hold 20 episodes."""
    [trial] = with_blocks(learner, scores.reshape(1, 32, 20).mean(2), episodes=640)
    return trial | {"n_test": 900, "summary": trial["summary"] | {"shared_test": False}}


def test_the_episode_is_the_unit_of_a_single_repeat(cli):
    random = np.random.RandomState(0)
    scores = 0.6 + 0.1 * random.randn(640) + 0.03 * random.randn(3, 640) + [[0.02], [0], [0.02]]
    save(map(episodes, "abc", scores))
    blocks, found = scores.reshape(3, 32, 20).mean(2), rows(cli)
    expected = scipy_stats.ttest_1samp(blocks[0], 0).confidence_interval()
    [cell] = found["a"]["points"]
    assert (cell["low"], cell["high"]) == pytest.approx(tuple(expected), abs=1e-4)
    assert [found[name]["best"] for name in "abc"] == [True, False, True]
    assert only_difference("a", "c").p_value == pytest.approx(
        scipy_stats.ttest_rel(blocks[0], blocks[2]).pvalue, abs=0.02
    )
    text = unwrapped(cli("leaderboard").stdout)
    assert "n episodes, whose queries are 900 distinct items" in text and " 640 " in text
    assert "repeat" not in text and "on n paired episodes" in cli("compare", "a", "b").stdout
