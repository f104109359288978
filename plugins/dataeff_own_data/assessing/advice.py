"""What `assess` prints: the best learner, what to expect of it, and what more labels would buy.

The trials only rank the learners. Every figure on the best comes from one set of held-out answers, by the
model that `fit` would give.
"""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from dataeff_core import RunResult
from dataeff_core.analysis import spec_of
from dataeff_core.base import notices
from dataeff_own_data.applying.progress import showing_encoding
from dataeff_own_data.applying.setting import FitOptions, Setting
from dataeff_own_data.applying.user_model import UserModel
from dataeff_own_data.assessing.assessments import ASSESSMENTS
from dataeff_own_data.assessing.assessments.assessment import WIDEST_TIE, Assessment
from dataeff_own_data.assessing.contenders import Contender, rankings
from dataeff_own_data.reading import UserData
from dataeff_own_data.reading.wording import counted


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
    assessment = ASSESSMENTS[setting.data.target](setting=setting, model=model, ranked=ranked)

    yield f"Best learner for {spec_of(record, 'dataset')}: {best.row.title}."
    if assessment.headline:
        yield from assessment.scores()
        yield assessment.basis()
        yield from _cautions(setting)
        yield from assessment.weaknesses(assessment.held)
        yield from assessment.about_unlabelled()
    else:
        yield _no_score(assessment)
        yield from _cautions(setting)
        yield from assessment.weaknesses(model.held_out(with_chosen=True))
    yield assessment.more_labels()
    flag = shlex.join(["-l", str(spec_of(record, "learner"))])
    yield f"To use it: dataeff suggest, predict or fit, with the same -d and {flag}."
    yield from _rivals(ranked, assessment.n_chosen)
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


def _no_score(assessment: Assessment) -> str:
    text = f"No score can be estimated from {counted(len(assessment.held.labels), 'label')} drawn at random."
    if assessment.n_chosen:
        text += (
            f" The {assessment.n_chosen} that a selector chose, or whose list lacks the column chosen_by, "
            "would mislead."
        )
    return f"{text} {assessment.how_to_get_a_score()}"


def _cautions(setting: Setting) -> list[str]:
    cautions = setting.data.cautions if isinstance(setting.data, UserData) else ()
    return [f"Caution: {caution}" for caution in cautions]


def _rivals(ranked: list[Contender], n_chosen: int) -> Iterator[str]:
    best, *others = ranked
    if not others:
        return
    # The paired test needs repeats, which a learner that was dropped lacks.
    unproven = [
        other
        for other in others
        if not other.is_behind(best, len(ranked)) and not other.trails(best, WIDEST_TIE, standard_errors=3)
    ]
    tied = [other.row.label for other in unproven if best.mean - other.mean <= WIDEST_TIE]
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
