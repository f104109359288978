"""How often `compare` and the marks name a winner, on simulated datasets. It runs dataeff's blocks and tests.

Usage: python studies/verdicts.py [DATASETS ["held out" | cross-validation | marks] ...]

Each item has one view for each learner. Where the views are alike in distribution, the learners are equal by
symmetry, and every winner is false. For the power, the second view is made noisier.
"""

import itertools
import sys
import zlib

import attrs
import numpy as np
from tabulate import tabulate

from dataeff_core import Data, Samples, Summary
from dataeff_core.analysis import tracks_of
from dataeff_core.contract.metrics import balanced_accuracy
from dataeff_core.execution.answers import Answers
from dataeff_core.execution.trial_answers import TrialAnswers
from dataeff_core.store.record import KINDS
from dataeff_reports.boards.compare import contrast_methods
from dataeff_reports.boards.methods import TypedMethod
from dataeff_reports.boards.ranking import rank

WIDTH = 4
FOLDS = 5


@attrs.frozen
class Setting:
    protocol: str
    n_items: int
    repeats: int
    learner: str
    data: str = "plain"
    n_train: int = 20


def samples(setting, count, noise, random, first_group=0):
    size = 6 if setting.data == "groups" else 1
    groups = np.arange(count) // size
    labels = (groups % 5 == 0 if setting.data == "unequal" else groups % 2).astype(int)
    shared = random.randn(groups[-1] + 1, WIDTH * len(noise))[groups]
    scatter = (0.8 * shared + 0.6 * random.randn(*shared.shape)) * np.repeat(noise, WIDTH)
    return Samples((scatter + 0.8 * labels[:, None]).astype(np.float32), labels, groups + first_group)


def answers_of(view, is_stable, train, test):
    """By the nearest class mean, which is stable; or by the nearest neighbour, which is not."""
    known, asked = (part.images[:, WIDTH * view : WIDTH * (view + 1)] for part in (train, test))
    labels = train.labels
    if is_stable:
        known, labels = np.stack([known[labels == c].mean(0) for c in (0, 1)]), np.arange(2)
    return labels[(np.square(known).sum(1) - 2 * asked @ known.T).argmin(1)]


def splits(setting, data, random):
    """One repeat's training sets, each with the rows that it is tested on. The protocols draw alike."""
    pool = data.train

    def draw(rows, shares):
        of_class = (random.permutation(rows[pool.labels[rows] == c]) for c in (0, 1))
        return pool.select(
            np.concatenate([r[: round(s * setting.n_train)] for r, s in zip(of_class, shares, strict=True)])
        )

    if data.test:
        return [(draw(pool.rows, [0.5, 0.5]), data.test.rows)]
    group_labels = pool.labels[np.unique(pool.groups, return_index=True)[1]]
    fold_of = np.lexsort((random.rand(len(group_labels)), group_labels)).argsort()[pool.groups] % FOLDS
    shares = np.bincount(pool.labels) / len(pool)
    return [(draw(pool.rows[fold_of != fold], shares), pool.rows[fold_of == fold]) for fold in range(FOLDS)]


def trials(setting, noise, seed):
    """The records of one made-up dataset, with one learner for each view."""
    random = np.random.RandomState([seed, zlib.crc32(repr(setting).encode())])
    if setting.protocol == "held out":
        train = samples(setting, max(180, 3 * setting.n_items // 10), noise, random)
        data = Data("ab", train, test := samples(setting, setting.n_items, noise, random, len(train)))
    else:
        data = Data("ab", test := samples(setting, setting.n_items, noise, random), None)
    scored, records = Answers.of(test, test.labels), []
    for repeat in range(setting.repeats):
        parts = [(train, rows, test.select(rows)) for train, rows in splits(setting, data, random)]
        for view in range(len(noise)):
            answers = np.empty_like(test.labels)
            for train, rows, asked in parts:
                answers[rows] = answers_of(view, setting.learner == "stable", train, asked)
            hits = answers == test.labels
            metrics = (
                {"balanced_accuracy": balanced_accuracy(test.labels, answers)}
                if setting.data == "unequal"
                else {"accuracy": hits.mean()}
            )
            trial_answers = TrialAnswers([attrs.evolve(scored, predictions=answers)], Summary(), metrics)
            sampling = trial_answers.sampling(data, setting.n_train) | {"folds": len(parts)}
            records.append(record(f"view{view}", repeat, metrics, sampling))
    return records


def record(name, repeat, metrics, sampling):
    entries = {kind: {"name": "none", "params": {}, "package": "", "revision": 1} for kind in KINDS}
    entries["learner"] = entries["learner"] | {"name": name}
    summary = {
        "metric": min(metrics),
        "higher_is_better": True,
        "axis": None,
        "trim": 0,
        "shared_test": False,
    }
    return {
        **entries,
        **{"status": "ok", "point": {}, "seed": 0, "repeat": repeat, "draw": repeat, "metrics": metrics},
        **{"pretrained": False, "seconds": 0, "provenance": {"packages": {}, "sources": {}}, "n_test": 0},
        **{"identity": entries | {"fingerprint": ""}, "summary": summary, "sampling": sampling},
    }


def compared(setting, noise, seed):
    """Whether a winner is named: on new data, and by the test of the draws alone."""
    records = trials(setting, noise, seed)
    methods = (TypedMethod.read(records, f"view{view}") for view in (0, 1))
    [[found]] = (contrast.differences for contrast in contrast_methods(tracks_of(records), *methods, None))
    return found.winner is not None, found.gap.p_value < 0.05


def marks(setting, n_rows, seed):
    """How many of some equal rows are marked."""
    [track] = tracks_of(trials(setting, [1.0] * n_rows, seed))
    return sum(standing.best for standing in rank(track, track.summary["metric"]).standings)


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


def print_winners(protocol, datasets):
    header = [*attrs.fields_dict(Setting), "false winners (%)", "by the draws alone (%)", "power (%)"]
    rows = [[*attrs.astuple(setting), *rates(setting, datasets)] for setting in settings(protocol)]
    print(tabulate(rows, header, floatfmt=".1f"))
    print(f"Means: {np.mean([row[-3:] for row in rows], 0).round(1)}", flush=True)


def print_marks(datasets):
    for n_rows, repeats in itertools.product((3, 8), (3, 10)):
        setting = Setting("held out", 240, repeats, "stable")
        counts = np.array([marks(setting, n_rows, seed) for seed in range(datasets)])
        print(
            f"{n_rows} equal rows, {repeats} repeats: {np.mean(counts == 1):.1%} of boards mark one alone, "
            f"and {1 - counts.mean() / n_rows:.1%} of rows are unmarked.",
            flush=True,
        )


if __name__ == "__main__":
    datasets = int(sys.argv[1]) if sys.argv[1:] else 400
    for part in sys.argv[2:] or ("held out", "cross-validation", "marks"):
        if part == "marks":
            print_marks(datasets)
        else:
            print_winners(part, datasets)
