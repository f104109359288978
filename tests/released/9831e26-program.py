"""A program as it was written against 9831e26. It is never edited."""

import json

import attrs
import numpy as np
from sklearn.linear_model import RidgeClassifier
from torch import nn

import dataeff_core as dataeff
from dataeff_core.bench import Bench
from dataeff_core.catalog import Catalog
from dataeff_core.checks.toys import toy_data
from dataeff_core.cli import run_command
from dataeff_core.records import method_of
from dataeff_core.report import stats, tables
from dataeff_core.report.board_table import board_table
from dataeff_core.report.tracks import differences, tracks_of
from dataeff_core.store import Registry


class Tiny(dataeff.TorchLearner):
    def build(self, shape, n_classes):
        return nn.Sequential(nn.Flatten(), nn.LazyLinear(n_classes))


@attrs.frozen
class Halves:
    summary = dataeff.Summary(metric="misses", higher_is_better=False, axis="size")
    sizes: tuple[int, ...] = dataeff.points_field((20, 80), key="size")

    def run(self, data, point, bench):
        rows = bench.random("order").permutation(len(data.train))[: point["size"]]
        answers = bench.fit(data.train.select(rows), n_classes=10).predict(data.test)
        return {"misses": int(np.sum(answers != data.test.labels))}


learners = [{"ridge": dataeff.sklearn_learner(RidgeClassifier()), "tiny(min_steps=9)": Tiny}, "logistic"]
protocols = ["learning-curve(per_class=[2, 8])", {"halves": Halves}]
result = dataeff.run(datasets="digits", learners=learners, protocols=protocols, repeats=3, quiet=True)
assert not result.failed and "ridge" in str(result)
board = dataeff.leaderboard(protocols="learning-curve").boards[0]
assert "ridge" in tables.as_markdown(board_table(board))
[comparison] = dataeff.compare("logistic", "tiny", protocols="learning-curve")
assert comparison.table().rows and comparison.as_dict()["points"] and comparison.conclusions()
track = tracks_of(dataeff.load_records(protocols="halves"))[0]
point = next(iter(track.points))
gap = stats.estimate(differences(*(row.column(point, "misses") for row in track.rows[:2])))
record = next(r for r in Registry("results.json").read().values() if method_of(r) == "logistic")
[choice] = Catalog().choose("learner", "nearest-neighbour")
toys = toy_data(3, 4, (1, 8, 8))
dataeff.check({"halves": Halves})
assert run_command(["export", "--format", "csv", "--out", "all.csv", "-l", "ridge"]) == 0
found = {
    "ids": sorted(r["id"][:12] for r in json.loads(json.dumps(result.records))),
    "draws": sorted({r["draw"] for r in result.records}),
    "ranks": [
        (s.rank, s.row.label, round(s.score.mean, 2), round(s.score.margin, 2)) for s in board.standings
    ],
    "gaps": [round(gap.mean), *(round(d.gap.mean, 2) for d in comparison.differences)],
    "replayed": dataeff.replay(
        record, protocol={"halves": Halves} if "misses" in record["metrics"] else ()
    ).metrics
    == record["metrics"],
    "bench": Bench(choice.instance).fit(toys.train).score(toys.test)["accuracy"],
}
print(json.dumps(found))
