"""The reports on numbers and on tags, from real runs on made-up data."""

import copy
import importlib
import json

import numpy as np
import pytest
from conftest import ROOT, stored, write
from synthetic import curve, save, unwrapped

import dataeff_core as dataeff
from dataeff_core import Metric
from dataeff_registries.merge import disagreement
from dataeff_reports.render.scale import Scale

PLUGIN = """
import attrs, numpy as np
from dataeff_core import Benchmark, BenchmarkTask, Block, Data, Samples, Suite, hookimpl

@attrs.frozen
class Linear:
    seed: int = 0
    unit: float = 1.0
    target: str = "number"

    def load(self):
        random = np.random.RandomState(self.seed)
        items = random.randn(240, 6).astype(np.float32)
        causes = items @ random.randn(6, 3) + 0.5 * random.randn(240, 3)
        labels, names = (causes > 0, "abc") if self.target == "tags" else (self.unit * causes[:, 0], "y")
        train, test = Samples(items[:150], labels[:150]), Samples(items[150:], labels[150:])
        return Data(tuple(names), train, test, target=self.target)

def suite(target, second):
    datasets = [f'linear(seed=1, target="{target}")', f'linear(seed=2, target="{second}")']
    tasks = tuple(BenchmarkTask(f"T{n}", "tables", dataset, "raw") for n, dataset in enumerate(datasets))
    protocol = "standard-labels-curve"
    benchmark = Benchmark(name=target, version=1, tasks=tasks, protocol=protocol, sizes=(16, 64))
    block = Block(datasets=datasets, learners="raw", protocols=f"{protocol}(labels=[16, 64])", repeats=3)
    return Suite("Lines.", [block], benchmark=benchmark)

@hookimpl
def dataeff_datasets():
    return {"linear": Linear}

@hookimpl
def dataeff_suites():
    return {"number": suite("number", "number"), "tags": suite("tags", "tags")}
"""
COLUMN_HEAD = """
@attrs.frozen
class Column:
    inputs, targets = ("vectors",), ("number",)

    def fit(self, task):
        return self

    def predict(self, items):
        return items[:, :1]

@hookimpl
def dataeff_learners():
    return {"column": Column}
"""
PLUGINS = {"plugins": ["linear.py"]}


def run(*suite, **work):
    write("linear.py", PLUGIN)
    result = dataeff.run(*suite, **PLUGINS, in_process=True, quiet=True, **work)
    assert not result.failed
    return result


def curves(dataset, sizes=(8, 32), protocol="", **work):
    protocols = f"learning-curve(per_class={list(sizes)}{protocol})"
    return run(datasets=dataset, protocols=protocols, **{"learners": "raw", "repeats": 3} | work)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "baseline", "rival", "metric", "name"),
    [
        ("number", "ridge", "knn", "bounded_r2", "bounded R²"),
        ("tags", "tag-logistic", "mteb-knn", "micro_f1", "micro F1"),
    ],
)
def test_a_benchmark_ranks_by_its_own_metric_against_its_own_baseline(target, baseline, rival, metric, name):
    result = run(target, heads=[baseline, rival])
    board = dataeff.leaderboard(target, **PLUGINS)
    scores = {score.row.label: score for score in board.scoreboards[0].scores}
    for head, score in scores.items():
        values = [r["metrics"][metric] for r in result.records if r["learner"]["params"]["head"] == head]
        assert score.score.mean == pytest.approx(np.mean(values))
    assert scores[baseline].best and scores[rival].against_random.size < 1
    compared = dataeff.compare(baseline, rival, **PLUGINS)
    by_encoder = dataeff.leaderboard(target, by="encoder", **PLUGINS)
    for text in map(unwrapped, (result, board.render("markdown"), compared, by_encoder)):
        assert f"{name} (%)" in text and baseline in text
        assert not any(word in text for word in ("probe", "accuracy", "per class"))
    assert board.render("latex").isascii()
    assert set(board.to_frame().baseline) == {baseline}
    assert "tables" not in str(board) + str(compared)  # the only kind would repeat the score


def test_a_benchmark_cannot_mix_kinds_of_label():
    write("linear.py", PLUGIN.replace('suite("tags", "tags")', 'suite("tags", "number")'))
    with pytest.raises(dataeff.InputError, match="cannot mix numbers and tags"):
        dataeff.run("tags", **PLUGINS, in_process=True, quiet=True)


def test_coverage_is_shown_and_not_ranked():
    curves("linear", heads=["ridge", "knn"])
    [board] = dataeff.leaderboard(metric="coverage", **PLUGINS).boards
    assert all(each.cells and not each.rank and not each.verdict for each in board.standings)
    with pytest.raises(dataeff.InputError, match="a higher one is no better"):
        dataeff.compare("ridge", "knn", metric="coverage", **PLUGINS)


def test_a_row_with_wild_fits_does_not_upset_the_ranks_of_others():
    records = []
    for name, scores in {"good": [0.6, 0.5, 0.7], "fair": [0.2, 0.1], "wild": [-1e28, -3e28, -1e27]}.items():
        for record, score in zip(curve(name, {8: 0}, repeats=len(scores)), scores, strict=True):
            records.append(record | {"metrics": {"accuracy": score}})
    save(records)
    [board] = dataeff.leaderboard().boards
    assert {each.row.label: each.rank for each in board.standings} == {"good": 1, "fair": 2, "wild": 3}


def test_a_failure_that_repeats_shows_its_traceback_once(cli):
    write("linear.py", PLUGIN + COLUMN_HEAD)
    flags = "--plugin linear.py -d linear -l column -p learning-curve(per_class=[8,16]) --repeats 2"
    printed = cli("run", *flags.split(), status=1).stderr
    assert printed.count("FAILED") == 4 and printed.count("Traceback") == 1


@pytest.mark.slow
def test_a_run_on_numbers_is_one_table_and_one_panel_and_exports_every_metric():
    result = curves("linear", heads=["ridge", "knn"])
    [header] = [line.split() for line in str(result).splitlines() if line.startswith("#")]
    assert header[3:7] == ["area", "8", "32", "RMSE"] and "R² (%) by labels:" in str(result)
    boards = json.loads(result.leaderboard().render("json"))
    assert [board["metric"] for board in boards] == ["r2", "rmse", "mae", "spearman"]
    for record in result.records:  # as if every fit had gone wrong at 8 labels
        record["metrics"]["r2"] -= record["point"]["per_class"] == 8
    save(result.records)
    [axes] = dataeff.plot(**PLUGINS).axes
    assert axes.get_ylim()[0] < min(line.get_ydata()[0] for line in axes.lines) < 0


@pytest.mark.slow
def test_the_table_across_datasets_keeps_each_kind_of_label_apart():
    curves(["linear(seed=grid(1, 2), target=grid(number, tags))"], selectors=["random", "coreset"], repeats=1)
    overviews = dataeff.leaderboard(**PLUGINS).overviews
    assert [(each.metric, len(each.contest.tasks)) for each in overviews] == [("r2", 2), ("micro_f1", 2)]
    assert len({each.track.title for each in overviews}) == len({each.anchor for each in overviews}) == 2


@pytest.mark.slow
def test_a_sweep_on_numbers_is_chosen_by_its_validation_r2():
    records = curves("linear", [8], ", validation=20", heads=["ridge", "knn"]).records
    [board, *_] = dataeff.leaderboard(select="validation", **PLUGINS).boards
    [standing] = board.standings
    assert len(standing.row.records) == 3
    for chosen in standing.row.records:
        tried = [
            record["metrics"]["validation_r2"] for record in records if record["repeat"] == chosen["repeat"]
        ]
        assert chosen["metrics"]["validation_r2"] == max(tried) > min(tried)


def as_r2(records):
    for each in records:
        each["metrics"] = {"r2": each["metrics"]["accuracy"]}
        each["summary"] |= {"metric": "r2", "target": "number", "axis_unit": "labels"}
        each["summary"]["metrics"] = {"r2": {"higher_is_better": True, "unit": "ratio"}}
    return records


def test_a_forecast_follows_r2_from_below_0_and_declines_while_it_stays_there():
    law = {size: 0.8 - 3 * size**-0.5 for size in (8, 16, 32, 64, 128)}
    save(as_r2(curve("law", law, 20) + curve("poor", {size: r2 - 1 for size, r2 in law.items()})))
    answer, refusal = dataeff.forecast(at=512)
    assert answer.estimate.low < 0.8 - 3 * 512**-0.5 < answer.estimate.high
    assert "not yet above 0" in refusal.declined


@pytest.mark.slow
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_results_agree_or_conflict_whatever_the_labels_unit(cli, unit):
    curves(f"linear(unit={unit})", [16], repeats=1)
    [record] = stored()

    def conflict(factor):
        other = copy.deepcopy(record)
        other["metrics"]["rmse"] *= factor
        return disagreement([record, other], tolerance=0.01)

    assert conflict(1.001) is None and "rmse is" in conflict(1.5)
    assert "1 same" in cli("verify", "--rerun", "1", "-j", "1", "--plugin", "linear.py").stdout
    assert dataeff.replay(record, **PLUGINS).metrics == pytest.approx(record["metrics"], rel=1e-5)


@pytest.mark.parametrize("value", [1.2345e-9, 1.2345e-4, 0.12345, 12.345, 12345.6, 1.2345e9])
def test_an_error_keeps_three_figures_in_any_unit(value):
    text = Scale.fitting([value], Metric(unit="the labels' unit")).number(value)
    assert float(text) == pytest.approx(value, rel=5e-3) and len(text) <= 8


@pytest.mark.slow
@pytest.mark.parametrize("data", ["numbers", "tags"])
@pytest.mark.parametrize("protocol", ["held out", "cross-validation"])
def test_equal_learners_seldom_have_a_winner_and_unequal_ones_do(monkeypatch, protocol, data):
    monkeypatch.syspath_prepend(ROOT / "studies")
    study = importlib.import_module("verdicts_on_targets")
    setting = study.Setting(protocol, 200, 4, "stable", data)
    assert np.mean([study.has_winner(setting, [1, 1], seed) for seed in range(100)]) <= 0.06
    assert np.mean([study.has_winner(setting, [1, 3], seed) for seed in range(10)]) >= 0.7
