"""Measures what docs/trust.md reports, each promise on items that no model has seen.

Usage: python studies/trust.py FOLDER [--dev] [PART ...]

The parts are walks, uneven, sure, new_intents, review and unfamiliar. FOLDER keeps the features of each
task's training pool as NAME.npz; missing ones are computed. Constants are chosen with --dev, which takes
other draws and other intents. No test set is read.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, balanced_accuracy_score, f1_score, roc_auc_score

import dataeff_core as dataeff
from dataeff_core.catalog import Catalog
from dataeff_core.contract.items import prepared
from dataeff_core.frozen import fit_probe
from dataeff_own_data.assessing.expected import ExpectedScore
from dataeff_own_data.assessing.shares import class_shares

ENCODERS = {
    "eurosat": "backbone(size=112)",
    "ag-news": "sentences",
    "trec": "sentences",
    "banking77": "sentences",
    "adult": "raw",
    "letter": "raw",
}
SIZES = {"eurosat": 2000, "banking77": 10_000, "adult": 20_000, "letter": 16_000}
UNEVEN = {
    "adult, 3% rich": ("adult", [97, 3]),
    "adult, 10% rich": ("adult", [9, 1]),
    "letter, 8 classes from 20 to 1": ("letter", np.geomspace(20, 1, 8)),
    "ag-news, one class at 4%": ("ag-news", [8, 8, 8, 1]),
    "trec, as it is": ("trec", None),
}
"""Each task's source, and the relative sizes of its classes."""
ROUNDS = (20, 40, 60, 80)


class Study:
    def __init__(self, folder, dev):
        self.folder, self.dev = folder, dev

    def seeds(self, count):
        return range(1000, 1000 + count) if self.dev else range(count)

    def features(self, name):
        path = self.folder / f"{name}.npz"
        if not path.exists():
            catalog = Catalog()
            train = catalog.choose("dataset", name)[0].instance.load().train
            train = train.select(np.random.RandomState(0).permutation(len(train))[: SIZES.get(name, 3000)])
            encoder = catalog.choose("learner", ENCODERS[name])[0].instance
            np.savez(path, x=encoder.encode(prepared(train.items), "cpu"), y=train.labels)
        with np.load(path) as file:
            return file["x"], file["y"]

    def draw(self, name, seed, n_pool, sizes=None):
        """Return a pool with its labels, and fresh items with theirs. `sizes` thins the classes."""
        x, y = self.features(name)
        random = np.random.RandomState(seed)
        rows = random.permutation(len(y))
        if sizes is not None:
            kept = np.array(sizes) * np.min(np.bincount(y)[: len(sizes)] / sizes)
            rows = np.concatenate([rows[y[rows] == label][: int(n)] for label, n in enumerate(kept)])
            rows = random.permutation(rows)
        pool, fresh = np.split(rows[: n_pool + 3000], [min(n_pool, len(rows) // 2)])
        return x[pool], y[pool], x[fresh], y[fresh]

    def walks(self):
        """The expected score after rounds of `suggest`, half of them with `margin`, under `kernel`."""
        for name in ("eurosat", "ag-news", "trec", "adult", "letter"):
            for seed in self.seeds(10):
                x, y, new, truth = self.draw(name, seed, 800)
                learner, chosen_by = learner_for(name, "kernel"), np.full(len(y), "", object)
                data = dataeff.as_data(x)
                for count in ROUNDS:
                    for row in dataeff.suggest(
                        data, learner, "margin" if seed % 2 else None, count, seed=seed
                    ):
                        chosen_by[row["item"] - 1] = row["chosen_by"]
                    data = dataeff.as_data(x, np.where(chosen_by != "", y, None), chosen_by=chosen_by)
                    n_labels = np.sum(chosen_by != "")
                    if n_labels not in (60, 200):
                        continue
                    model = dataeff.fit(data, learner, seed=seed)
                    expected = ExpectedScore.balanced(model.held_out(), len(model.classes))
                    if expected:
                        real = balanced_accuracy_score(truth, model.predict(new))
                        low, high = expected.interval()
                        figures = {"score": real, "bias": expected.score - real, "width": high - low}
                        yield f"{n_labels} labels", name, figures | {"covered": low <= real <= high}

    def uneven(self):
        """The default head on 300 random labels of uneven classes, beside the plain probe."""
        for title, (name, sizes) in UNEVEN.items():
            for seed in self.seeds(5):
                x, y, new, truth = self.draw(name, seed, 2000, sizes)
                data, learner = first_labels(x, y, 300), learner_for(name, "consensus")
                model = dataeff.fit(data, learner, seed=seed)
                n_classes, rare = y.max() + 1, np.bincount(y).argmin()
                probabilities = np.zeros((len(new), n_classes))
                probabilities[:, model.classes_] = model.predict_proba(new)
                yield "default", title, scores(truth, model.predict(new), probabilities, rare)

                spread = x.std(0) + (x.std(0) == 0) if ENCODERS[name] == "raw" else 1
                of_probe = fit_probe(x[:300] / spread, y[:300], n_classes).probabilities(new / spread)
                yield "probe", title, scores(truth, of_probe.argmax(1), of_probe, rare)

                shares = class_shares(model.probabilities(), model.held_out(), len(y) - 300)
                real = [np.mean(y[300:] == label) for label in model.classes_]
                covered = [each.low <= share <= each.high for each, share in zip(shares, real, strict=True)]
                figures = {"shares covered": np.mean(covered)}
                figures |= sure_figures(model, new, truth, 0.95)
                if rare in model.classes_:
                    found = [
                        y[row["item"] - 1] for row in dataeff.suggest(data, learner, find=rare, seed=seed)
                    ]
                    figures |= {
                        "found": np.mean(np.equal(found, rare)),
                        "by chance": np.mean(y[300:] == rare),
                    }
                if seed % 2:
                    suspects = [row["label"] for row in dataeff.review(data, learner, 10, seed=seed)]
                    figures["rare labels suspected"] = suspects.count(rare) / max(1, np.sum(y[:300] == rare))
                yield "promises", title, figures

    def sure(self):
        """`sure` on 1,000 random labels, under `kernel`."""
        for name in ("eurosat", "ag-news", "trec", "adult"):
            for seed in self.seeds(4):
                x, y, new, truth = self.draw(name, seed, 1000)
                model = dataeff.fit(dataeff.as_data(x, y), learner_for(name, "kernel"), seed=seed)
                for precision in (0.9, 0.95):
                    yield f"precision {precision}", name, sure_figures(model, new, truth, precision)

    def new_intents(self):
        """`sure` on Banking77's tickets of 5 intents with 100 labels each, and on those of other intents."""
        x, y = self.features("banking77")
        intents = np.flatnonzero(np.bincount(y) >= 130)[int(self.dev) :: 2]
        for seed in self.seeds(8):
            random = np.random.RandomState(seed)
            known = random.permutation(intents)[:5]
            rows = random.permutation(np.flatnonzero(np.isin(y, known)))
            others = random.permutation(np.flatnonzero(np.isin(y, intents) & ~np.isin(y, known)))[:1000]
            model = dataeff.fit(dataeff.as_data(x[rows[:500]], y[rows[:500]]), "consensus", seed=seed)
            figures = sure_figures(model, x[rows[500:]], y[rows[500:]], 0.95)
            of_others = model.rows(x[others], precision=0.95).to_frame()
            yield "", "banking77", figures | {"other intents sure": of_others["sure"].mean()}

    def review(self):
        """A tenth of 10 labels per class are wrong: the share of as many suspects that are."""
        for name in ENCODERS:
            for seed in self.seeds(5):
                x, y, _, _ = self.draw(name, seed, 1000, np.ones(20) if name == "banking77" else None)
                random = np.random.RandomState(seed)
                rows = random.permutation(ten_per_class(y))
                rows = np.r_[rows, np.setdiff1d(np.arange(len(y)), rows)]
                n_labels, labels = len(ten_per_class(y)), y[rows]
                n_wrong = n_labels // 10
                labels[:n_wrong] = (labels[:n_wrong] + random.randint(1, y.max() + 1, n_wrong)) % (
                    y.max() + 1
                )
                data = first_labels(x[rows], labels, n_labels)
                suspects = dataeff.review(data, learner_for(name, "consensus"), n_wrong, seed=seed)
                yield "", name, {"wrong": np.mean([row["item"] <= n_wrong for row in suspects])}

    def unfamiliar(self):
        """Items of withheld classes, with 10 labels for each of the others."""
        for name, n_withheld in [("eurosat", 1), ("banking77", 38)]:
            for seed in self.seeds(10):
                x, y, new, truth = self.draw(name, seed, 5000)
                withheld = np.random.RandomState(seed).permutation(y.max() + 1)[:n_withheld]
                rows = ten_per_class(y)
                rows = rows[~np.isin(y[rows], withheld)]
                found = dataeff.fit(dataeff.as_data(x[rows], y[rows]), "nearest-mean").rows(new).to_frame()
                is_strange = np.isin(truth, withheld)
                figures = {
                    "AUROC": roc_auc_score(is_strange, found["novelty"]),
                    "strange flagged": found["unfamiliar"][is_strange].mean(),
                    "usual flagged": found["unfamiliar"][~is_strange].mean(),
                }
                yield "", name, figures


def learner_for(name, head):
    return f"columns(head={head})" if ENCODERS[name] == "raw" else head


def first_labels(x, y, count):
    return dataeff.as_data(x, np.where(np.arange(len(y)) < count, y, None))


def ten_per_class(y):
    return np.concatenate([np.flatnonzero(y == label)[:10] for label in np.unique(y)])


def scores(truth, predictions, probabilities, rare):
    mean_probability, share = probabilities[:, rare].mean(), np.mean(truth == rare)
    return {
        "accuracy": np.mean(predictions == truth),
        "macro F1": f1_score(truth, predictions, average="macro"),
        "rare AP": average_precision_score(truth == rare, probabilities[:, rare]),
        "rare mean P": mean_probability,
        "rare share": share,
        "within 1.5": share / 1.5 <= mean_probability <= share * 1.5,
    }


def sure_figures(model, x, y, precision):
    """Return the share that is sure, and the share of the classes with sure answers that keep the promise."""
    rows = model.rows(x, precision=precision).to_frame()
    sure = rows.assign(right=rows["label"] == y)[rows["sure"]]
    by_class = sure.groupby("label")["right"].mean()
    return {
        "sure": rows["sure"].mean(),
        "classes sure": len(by_class),
        "classes broken": sum(by_class < precision),
    }


def report(results):
    """Print means in percent, and sums of counts, for each task and over all."""
    frame = pd.DataFrame(
        [{"what": what, "task": task, "runs": 1, **figures} for what, task, figures in results]
    )
    for what, rows in frame.groupby("what", sort=False):
        rows = rows.drop(columns="what").dropna(axis=1, how="all")
        rows = pd.concat([rows, rows.assign(task="all")]).set_index("task").astype(float)
        counts = [name for name in rows if name == "runs" or name.startswith("classes")]
        by_task = rows.groupby("task", sort=False)
        table = by_task[counts].sum().join(100 * by_task.mean().drop(columns=counts))
        print(f"\n{what}\n{table.round(1).to_string()}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_intermixed_args()
    logging.getLogger("dataeff").setLevel(logging.ERROR)
    study = Study(arguments.folder, arguments.dev)
    for part in arguments.parts or ("walks", "uneven", "sure", "new_intents", "review", "unfamiliar"):
        print(f"\n== {getattr(study, part).__doc__}")
        report(getattr(study, part)())
