"""How often `compare` names a winner on R² and on micro F1, on simulated datasets.

Usage: python studies/verdicts_on_targets.py [DATASETS]

As in verdicts.py, each item has one view for each learner. Where the views are alike in distribution, every
winner is false. For the power, the second view is made noisier.
"""

import itertools
import sys
import zlib

import attrs
import numpy as np
from tabulate import tabulate
from verdicts import FOLDS, WIDTH, Setting, record

from dataeff_core import Data, Samples, Summary
from dataeff_core.analysis import tracks_of
from dataeff_core.contract import target_of
from dataeff_core.execution.answers import Answers
from dataeff_core.execution.trial_answers import TrialAnswers
from dataeff_reports.boards.curves import gap

LABELS = {
    "numbers": lambda causes: causes[:, 0] + causes[:, 1],
    "skewed numbers": lambda causes: np.exp(0.7 * causes[:, 0]),
    "tags": lambda causes: causes > np.linspace(0, 1.2, WIDTH),
}


def samples(setting, count, noise, random):
    causes = random.randn(count, WIDTH)
    views = np.tile(causes, len(noise)) + 0.6 * random.randn(count, WIDTH * len(noise)) * np.repeat(
        noise, WIDTH
    )
    return Samples(views.astype(np.float32), LABELS[setting.data](causes))


def answers_of(view, is_stable, train, test):
    """By ridge regression, which is stable; or by the nearest neighbour, which is not."""
    known, asked = (part.items[:, WIDTH * view : WIDTH * (view + 1)] for part in (train, test))
    if not is_stable:
        return train.labels[(np.square(known).sum(1) - 2 * asked @ known.T).argmin(1)]
    mean = train.labels.mean(0)
    weights = np.linalg.solve(known.T @ known + np.eye(WIDTH), known.T @ (train.labels - mean))
    scores = mean + asked @ weights
    return scores > 0.4 if train.labels.dtype == bool else scores


def splits(setting, data, random):
    """One repeat's training sets, each with the rows that it is tested on."""
    rows = random.permutation(len(data.train))
    if data.test:
        return [(data.train.select(rows[: setting.n_train]), data.test.rows)]
    folds = np.array_split(rows, FOLDS)
    others = (random.permutation(np.setdiff1d(rows, fold)) for fold in folds)
    return [
        (data.train.select(rest[: setting.n_train]), fold) for rest, fold in zip(others, folds, strict=True)
    ]


def trials(setting, noise, seed):
    """The records of one made-up dataset, with one learner for each view."""
    random = np.random.RandomState([seed, zlib.crc32(repr(setting).encode())])
    test = samples(setting, setting.n_items, noise, random)
    target = target_of(test.labels)
    names = "abcd" if setting.data == "tags" else "y"
    if setting.protocol == "held out":
        data = Data(names, samples(setting, 300, noise, random), test, target=target)
    else:
        data = Data(names, test, None, target=target)
    scored = Answers.of(test, test.labels)
    records = []
    for repeat in range(setting.repeats):
        parts = splits(setting, data, random)
        for view in range(len(noise)):
            answers = np.empty_like(test.labels)
            for train, rows in parts:
                answers[rows] = answers_of(view, setting.learner == "stable", train, test.select(rows))
            metrics = {target.headline: target.score(test.labels, answers)}
            trial_answers = TrialAnswers([attrs.evolve(scored, predictions=answers)], Summary(), metrics)
            sampling = trial_answers.sampling(data, setting.n_train) | {"folds": len(parts)}
            trial = record(f"view{view}", repeat, metrics, sampling)
            unit = target.metrics[target.headline].unit
            trial["summary"]["metrics"] = {target.headline: {"higher_is_better": True, "unit": unit}}
            records.append(trial)
    return records


def has_winner(setting, noise, seed):
    [track] = tracks_of(trials(setting, noise, seed))
    return gap(track, *track.rows, list(track.points), track.summary["metric"]).is_real


def rates(protocol, data, datasets):
    """The mean and the worst share of false winners over eight settings, and the mean power, in percent."""
    settings = [
        Setting(protocol, *rest, data)
        for rest in itertools.product((80, 400), (3, 10), ("stable", "unstable"))
    ]
    false = [np.mean([has_winner(each, [1, 1], seed) for seed in range(datasets)]) for each in settings]
    power = [has_winner(each, [1, 1.6], seed) for each in settings for seed in range(datasets // 8)]
    return 100 * np.array([np.mean(false), max(false), np.mean(power)])


if __name__ == "__main__":
    datasets = int(sys.argv[1]) if sys.argv[1:] else 200
    cases = itertools.product(LABELS, ("held out", "cross-validation"))
    rows = [[data, protocol, *rates(protocol, data, datasets)] for data, protocol in cases]
    print(tabulate(rows, ["labels", "protocol", "false winners (%)", "worst", "power (%)"], floatfmt=".1f"))
