"""How often `compare` and the marks name a winner, on simulated datasets. It runs dataeff's own code.

Usage: python studies/verdicts.py [DATASETS]

Each item has one view for each learner. Where the views are alike in distribution, the learners are equal by
symmetry, and every winner is false. For the power, the second view is made noisier.
"""

import itertools
import sys

import attrs
import numpy as np
from tabulate import tabulate

from dataeff_core import Bench, Data, Samples
from dataeff_core.analysis.compare import contrast_methods
from dataeff_core.analysis.methods import Method
from dataeff_core.analysis.ranking import rank
from dataeff_core.analysis.tracks import tracks_of
from dataeff_core.execution.answers import Answers
from dataeff_core.store.record import KINDS
from dataeff_protocols import CvCurve, LearningCurve

WIDTH = 4


@attrs.frozen
class Setting:
    protocol: str
    n_items: int
    repeats: int
    learner: str
    data: str = "plain"
    n_train: int = 20


@attrs.frozen(eq=False)
class OnOneView:
    """The nearest class mean, which is stable; or the nearest neighbour, which is not."""

    view: int
    is_stable: bool
    examples: Samples | None = None

    def fit(self, task):
        seen, labels = self.seen(task.train.images), task.train.labels
        if self.is_stable:
            seen, labels = np.stack([seen[labels == c].mean(0) for c in (0, 1)]), np.arange(2)
        return attrs.evolve(self, examples=Samples(seen, labels))

    def predict(self, images):
        known = self.examples.images
        return self.examples.labels[(np.square(known).sum(1) - 2 * self.seen(images) @ known.T).argmin(1)]

    def seen(self, images):
        return images[:, WIDTH * self.view : WIDTH * (self.view + 1)]


def samples(setting, count, noise, random, first_group=0):
    size = 6 if setting.data == "groups" else 1
    groups = np.arange(count) // size
    labels = (groups % 5 == 0 if setting.data == "unequal" else groups % 2).astype(int)
    shared = random.randn(groups[-1] + 1, WIDTH * len(noise))[groups]
    scatter = (0.8 * shared + 0.6 * random.randn(*shared.shape)) * np.repeat(noise, WIDTH)
    return Samples((scatter + 0.8 * labels[:, None]).astype(np.float32), labels, groups + first_group)


def trials(setting, noise, seed):
    """The records of one made-up dataset, with one learner for each view."""
    random = np.random.RandomState(seed)
    if setting.protocol == "held out":
        protocol, point = LearningCurve(), {"per_class": setting.n_train // 2}
        train = samples(setting, max(180, 3 * setting.n_items // 10), noise, random)
        data = Data("ab", train, samples(setting, setting.n_items, noise, random, len(train)))
    else:
        protocol, point = CvCurve(), {"size": setting.n_train}
        data = Data("ab", samples(setting, setting.n_items, noise, random), None)
    records = []
    for view, repeat in itertools.product(range(len(noise)), range(setting.repeats)):
        bench = Bench(OnOneView(view, setting.learner == "stable"), seed=seed, repeat=repeat)
        metrics, counts = protocol.run(data, point, bench), bench.tally()
        entries = {kind: {"name": "none", "params": {}, "package": "", "revision": 1} for kind in KINDS}
        entries["learner"] = entries["learner"] | {"name": f"view{view}"}
        records.append(
            {
                **entries,
                **counts,
                **{"status": "ok", "point": point, "seed": seed, "repeat": repeat, "metrics": metrics},
                **{"pretrained": False, "seconds": 0, "provenance": {"packages": {}, "sources": {}}},
                "identity": entries | {"fingerprint": ""},
                "summary": attrs.asdict(protocol.summary),
                "sampling": Answers.joined(bench.answers).sampling(
                    metrics, data, counts["n_train"], shared_test=True
                ),
            }
        )
    return records


def compared(setting, noise, seed):
    """Whether a winner is named: on new data, and by the test of the draws alone."""
    records = trials(setting, noise, seed)
    methods = (Method.read(records, f"view{view}") for view in (0, 1))
    metric = "balanced_accuracy" if setting.data == "unequal" else None
    [[found]] = (contrast.differences for contrast in contrast_methods(tracks_of(records), *methods, metric))
    return found.winner is not None, found.gap.p_value < 0.05


def leaves_one_unmarked(setting, n_rows, seed):
    [track] = tracks_of(trials(setting, [1.0] * n_rows, seed))
    return any(standing.verdict == "behind" for standing in rank(track, track.summary["metric"]).standings)


def settings(protocol):
    small, large = (60, 1000) if protocol == "held out" else (120, 600)
    plain = itertools.product((small, large), (3, 20), ("stable", "unstable"))
    special = itertools.product((3, 20), ("stable", "unstable"), ("groups", "unequal"))
    return [
        *(Setting(protocol, *rest) for rest in plain),
        *(Setting(protocol, 240, *rest) for rest in special),
        *(Setting(protocol, 240, 10, learner, n_train=120) for learner in ("stable", "unstable")),
    ]


def rates(setting, datasets):
    false, draws_alone = np.mean([compared(setting, [1, 1], seed) for seed in range(datasets)], 0)
    power = np.mean([compared(setting, [1, 1.6], seed)[0] for seed in range(datasets // 8)])
    return [100 * false, 100 * draws_alone, 100 * power]


if __name__ == "__main__":
    datasets = int(sys.argv[1]) if sys.argv[1:] else 400
    header = [*attrs.fields_dict(Setting), "false winners (%)", "by the draws alone (%)", "power (%)"]
    for protocol in ("held out", "cross-validation"):
        rows = [[*attrs.astuple(setting), *rates(setting, datasets)] for setting in settings(protocol)]
        print(
            tabulate(rows, header, floatfmt=".1f"),
            f"Means: {np.mean([row[-3:] for row in rows], 0).round(1)}",
            sep="\n",
            flush=True,
        )
    for n_rows, repeats in itertools.product((3, 8), (3, 10)):
        setting = Setting("held out", 240, repeats, "stable")
        share = np.mean([leaves_one_unmarked(setting, n_rows, seed) for seed in range(datasets)])
        print(
            f"{n_rows} equal rows, {repeats} repeats: {100 * share:.1f}% of boards put one behind.",
            flush=True,
        )
