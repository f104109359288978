"""A program as it was written against c6bd5cd. It is never edited."""

import json

import attrs
import numpy as np
from sklearn.datasets import make_moons
from sklearn.semi_supervised import LabelSpreading
from torch import nn

import dataeff_core as dataeff
from dataeff_baselines import Raw
from dataeff_core.data import toy_samples
from dataeff_core.frozen import FeatureCache, encoder_key, fit_probe, image_keys
from dataeff_core.nn import fit_network
from dataeff_protocols import BudgetCurve, LearningCurve


@attrs.frozen
class Profile(dataeff.FrozenLearner):
    def encode(self, images, device):
        assert self.head in ("probe", "kernel", "nearest-mean", "graph")
        return np.concatenate([images.mean((1, 2)), images.mean((1, 3))], axis=1)


@attrs.frozen
class Farthest:
    def choose(self, query):
        return query.unlabelled[
            np.argsort(-np.square(query.features()[query.unlabelled]).sum(1))[: query.count]
        ]


heads = {
    'profile(head=grid(probe, kernel, "nearest-mean"))': Profile,
    "profile(head=tune(probe, kernel))": Profile,
}
learners = [heads, {"kernel": dataeff.sklearn_learner(LabelSpreading(gamma=0.1))}]
pooled = "learning-curve(per_class=3, unlabelled=100)"
result = dataeff.run(datasets="digits", learners=learners, protocols=pooled, repeats=3, jobs=1, quiet=True)
chosen = dataeff.run(
    datasets="digits",
    learners="raw(head=kernel)",
    selectors=[{"farthest": Farthest}, "coreset"],
    protocols="budget-curve(labels=20, pool=200, rounds=2)",
    jobs=1,
    quiet=True,
)
records = [*result.records, *chosen.records]
assert "profile" in result.leaderboard().render("markdown") and len(dataeff.load_frame()) == len(records)
assert dataeff.compare("profile(head=kernel)", "profile")[0].conclusions()

points, labels = make_moons(300, noise=0.05, random_state=0)
data = dataeff.as_data(points, ["ab"[label] if n < 12 else None for n, label in enumerate(labels)])
model = dataeff.fit(data, "raw(head=kernel)")
toys = toy_samples("toys", 3, 12, (1, 8, 8))
task = dataeff.Task(toys.for_learner(), toys.for_learner(), 3)
recipe = dataeff.Recipe(epochs=3, rises=2, quick_rises=True)
network = fit_network(lambda: nn.Sequential(nn.Flatten(), nn.Linear(64, 3)), task, recipe)
flat = task.train.images.reshape(36, -1)
cached = FeatureCache.of(encoder_key(Raw(), without=["head"])).get(image_keys(flat), lambda rows: flat[rows])
fitted = dataeff.Bench(Profile(head="graph")).fit(toys, unlabelled=toys.images)
found = {
    "ids": sorted(record["id"][:12] for record in records),
    "draws": sorted({record["draw"] for record in records}),
    "accuracies": [round(record["metrics"]["accuracy"], 1) for record in result.records[:5]],
    "predicted": "".join(model.predict()[:20]),
    "rows": [row["item"] for row in dataeff.suggest(data, "raw", "coreset", 3)],
    "models": [network.epochs, fitted.score(toys)["accuracy"], model.model.probabilities(points[:1]).shape],
    "probe": float(np.mean(fit_probe(cached, toys.labels)(flat) == toys.labels)),
    "protocols": [LearningCurve((1,), 2).validation, BudgetCurve((5,), 50, 2).rounds],
}
print(json.dumps(found))
