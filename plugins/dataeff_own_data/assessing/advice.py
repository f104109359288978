"""What `assess` prints: the best learner, what to expect of it, and what more labels would buy.

The trials only rank the learners. Every figure on the best comes from one set of held-out answers, by the
model that `fit` would give.
"""

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from dataeff_core import RunResult
from dataeff_core.analysis import spec_of
from dataeff_core.base import notices
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.progress import showing_encoding
from dataeff_own_data.applying.setting import FitOptions, Setting
from dataeff_own_data.applying.user_model import UserModel
from dataeff_own_data.assessing.contenders import Contender, rankings
from dataeff_own_data.assessing.expected import ExpectedScore, optimism
from dataeff_own_data.assessing.more_labels import worth_of_more_labels
from dataeff_own_data.assessing.shares import class_shares
from dataeff_own_data.assessing.suite import HOW_TO_GET_A_SCORE, LEAST_LABELS
from dataeff_own_data.reading import UserData

_MOST_WEAK_CLASSES, _MOST_SHARES = 3, 30
_WIDEST_TIE = 0.05


@showing_encoding()
def advice(result: RunResult) -> str:
    """Return the text that ends a run of `assess`."""
    return "\n\n".join("\n".join(_lines(result, contenders)) for contenders in rankings(result.records))


def _lines(result: RunResult, contenders: list[Contender]) -> Iterator[str]:
    by_label: dict[str, Contender] = {}  # a learner that -l names runs both with and without the pool
    for contender in contenders:
        by_label.setdefault(contender.row.label, contender)
    ranked = list(by_label.values())
    # One that was dropped after a single trial cannot be the best.
    ranked.sort(key=lambda contender: len(contender.row.records) == 1)
    best, record = ranked[0], ranked[0].row.records[0]

    [trial] = [trial for trial in result.plan.trials if trial.id == record["id"]]
    options = FitOptions(regularizer=trial.combination.regularizer, seed=trial.seed, device=result.device)
    with _without_notices():  # the run has given them
        setting = Setting.of(trial.combination.dataset, trial.combination.learner, options)
    model = UserModel.of(setting)
    assert model.training
    held, n_chosen = model.held_out(), model.training.n_chosen

    yield f"Best learner for {spec_of(record, 'dataset')}: {best.row.title}."
    balanced = ExpectedScore.balanced(held, len(model.classes))
    if n_chosen and len(held.labels) < LEAST_LABELS:
        balanced = None
    if balanced:
        yield from _expected_scores(balanced, held, ranked, n_chosen)
        yield from _cautions(setting)
        yield from _weakest_classes(held, model.classes)
        yield from _shares(setting, model, held)
    else:
        yield _no_score(len(held.labels), n_chosen)
        yield from _cautions(setting)
        yield from _weakest_classes(model.held_out(with_chosen=True), model.classes)

    without_labels = sorted(set(range(len(model.classes))) - set(setting.labelled.labels.tolist()))
    if without_labels:
        yield _classes_without_labels(setting, without_labels)
    elif not balanced:
        yield "More labels: worth it, since these are too few for a score."
    elif n_chosen:
        yield f"{worth_of_more_labels(best)} This counts the chosen labels too, so it is rough."
    else:
        yield worth_of_more_labels(best)
    flag = shlex.join(["-l", str(spec_of(record, "learner"))])
    yield f"To use it: dataeff suggest, predict or fit, with the same -d and {flag}."
    yield from _rivals(ranked, n_chosen)
    yield "`dataeff leaderboard` shows its curve."


@contextmanager
def _without_notices() -> Iterator[None]:
    def drop(_: logging.LogRecord) -> bool:
        return False

    notices.addFilter(drop)
    try:
        yield
    finally:
        notices.removeFilter(drop)


def _no_score(n_random: int, n_chosen: int) -> str:
    text = f"No score can be estimated from {n_random} labels drawn at random."
    if n_chosen:
        text += (
            f" The {n_chosen} that a selector chose, or whose list lacks the column chosen_by, would mislead."
        )
    return f"{text} {HOW_TO_GET_A_SCORE}"


def _classes_without_labels(setting: Setting, numbers: list[int]) -> str:
    names = ", ".join(repr(setting.data.classes[number]) for number in numbers[:_MOST_WEAK_CLASSES])
    text = f"More labels: worth it, since some classes have none, such as {names}."
    if setting.setup.learner.traits.needs_labels:
        text += " Until then, this learner cannot learn those."
    return text


def _expected_scores(
    balanced: ExpectedScore, held: HeldOut, ranked: list[Contender], n_chosen: int
) -> Iterator[str]:
    # Where labels were chosen, the learners were ranked mostly on other labels than those tested here.
    n_rivals = 1 if n_chosen else len(ranked)
    luck = _luck(ranked) if n_rivals > 1 else 0.0
    low, high = balanced.interval(n_rivals)
    expected = max(balanced.score - luck, low)
    yield f"Expected balanced accuracy on new data: {_with_interval(expected, low, high)}."

    chance = 1 / len(np.unique(held.labels))
    if low <= chance:
        verdict = "is" if expected <= chance + _WIDEST_TIE else "may be"
        yield f"It {verdict} no better than guessing, which scores {chance:.1%}."

    plain = ExpectedScore.plain(held)
    low, high = plain.interval(n_rivals)
    commonest = np.bincount(held.labels).max() / len(held.labels)
    yield (
        f"Plain accuracy: {_with_interval(max(plain.score - luck, low), low, high)}. "
        f"Always giving the commonest class scores {commonest:.1%}."
    )

    basis = f"It rests on {len(held.labels):,} labels"
    if n_chosen:
        yield (
            f"{basis} that no selector chose. The other {n_chosen:,} only train the model, since they are no "
            "fair sample."
        )
    elif round(balanced.score - expected, 3):
        yield (
            f"{basis}. On those it scored {balanced.score:.1%}, and {100 * (balanced.score - expected):.1f} "
            f"points are taken off for the luck of being the best of {n_rivals}."
        )
    else:
        yield f"{basis}."


def _luck(ranked: list[Contender]) -> float:
    by_block = [contender.by_block() for contender in ranked]
    sizes = {len(blocks) for blocks in by_block}
    return optimism(np.array(by_block)) if len(sizes) == 1 and all(sizes) else 0.0


def _with_interval(share: float, low: float, high: float) -> str:
    return f"{share:.1%} (95% interval {100 * low:.1f} to {high:.1%})"


def _cautions(setting: Setting) -> list[str]:
    cautions = setting.data.cautions if isinstance(setting.data, UserData) else ()
    return [f"Caution: {caution}" for caution in cautions]


def _weakest_classes(held: HeldOut, classes: Sequence[str]) -> Iterator[str]:
    confusions = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusions, (held.labels, held.guesses), 1)
    n_right, n_true, n_given = confusions.diagonal().copy(), confusions.sum(1), confusions.sum(0)
    np.fill_diagonal(confusions, 0)
    smoothed_recalls = (n_right + 1) / (n_true + 2)  # so that 1 right of 8 comes before 0 of 1
    weak = [label for label in np.argsort(smoothed_recalls, kind="stable") if n_right[label] < n_true[label]]

    yield "Weakest classes:" if weak else "Weakest classes: none, since no tested item was missed."
    for label in weak[:_MOST_WEAK_CLASSES]:
        right, mistaken_for = n_right[label], confusions[label]
        others = [other for other in np.argsort(-mistaken_for, kind="stable")[:2] if mistaken_for[other]]
        confused = " and ".join(f"{classes[other]!r} ({mistaken_for[other]})" for other in others)
        recall = f"{right / n_true[label]:.0%} recall ({right} of {n_true[label]})"
        precision = "no precision, as it was never predicted"
        if n_given[label]:
            precision = f"{right / n_given[label]:.0%} precision ({right} of {n_given[label]})"
        yield f"  {classes[label]!r}: {recall}, confused with {confused}; {precision}"
    untested = [repr(name) for name, count in zip(classes, n_true, strict=True) if not count]
    if untested:
        yield f"  {len(untested)} could not be tested, such as {', '.join(untested[:_MOST_WEAK_CLASSES])}"


def _shares(setting: Setting, model: UserModel, held: HeldOut) -> Iterator[str]:
    sample = setting.unlabelled_sample
    if setting.data.unlabelled is None or not len(sample):
        return
    n_unlabelled = len(setting.data.unlabelled)
    labels, probabilities = model.classify(sample)
    if probabilities is None:
        probabilities = (labels[:, None] == np.arange(len(model.classes))).astype(float)
    shares = class_shares(probabilities, held, n_unlabelled)
    largest_first = sorted(zip(model.classes, shares, strict=True), key=lambda pair: -pair[1].share)
    yield f"Shares of the {n_unlabelled:,} unlabelled items, if the tested are like them:"
    for name, share in largest_first[:_MOST_SHARES]:
        yield f"  {name!r}: {_with_interval(*share)}"
    if len(shares) > _MOST_SHARES:
        yield f"  and {len(shares) - _MOST_SHARES} smaller classes"


def _rivals(ranked: list[Contender], n_chosen: int) -> Iterator[str]:
    best, *others = ranked
    if not others:
        return
    # The paired test needs repeats, which a learner that was dropped lacks.
    unproven = [
        other
        for other in others
        if not other.is_behind(best, len(ranked)) and not other.trails(best, _WIDEST_TIE, standard_errors=3)
    ]
    tied = [other.row.label for other in unproven if best.mean - other.mean <= _WIDEST_TIE]
    yield ""
    if tied:
        yield f"These labels cannot tell it from {', '.join(tied)}."
    elif not unproven:
        yield "It is ahead of all others."
    else:
        yield "It leads all others here, though more labels could change that."
    yield "Points behind it, chosen labels included:" if n_chosen else "Points behind it:"
    for other in others:
        is_dropped = len(other.row.records) == 1 < len(best.row.records)
        note = ", dropped after one trial" if is_dropped else ""
        yield f"{100 * (best.mean - other.mean):6.1f}  {other.row.title}{note}"
