"""What the head, the encoder, the names and the selector each gain, from rows that differ in it alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import permutations

import attrs

from dataeff_core import Record
from dataeff_core.analysis import Measured, Term
from dataeff_core.store import DEFAULTS, spec_of
from dataeff_reports.benchmarks.entrants import Entrant
from dataeff_reports.benchmarks.scoreboard import Score, Scoreboard
from dataeff_reports.boards.methods import encoder_of, encoder_parts, head_of, without_names

LEVERS = ("head", "encoder", "names", "selector")


@attrs.frozen(eq=False, kw_only=True)
class Option:
    """A row of a benchmark, on one kind of data and at one size."""

    board: Scoreboard
    score: Score
    size: int
    trials: list[Record]
    """One trial on each task."""
    entrant: Entrant
    """The row's entrant, with that size alone as the area of each curve."""
    mean: float

    @property
    def merit(self) -> float:
        return self.board.contest.averages.sign * self.mean


@attrs.frozen(kw_only=True)
class Gain:
    """Two options that differ in one lever, which the first has at its default."""

    before: Option
    after: Option
    measured: Measured


def options_at(board: Scoreboard, kind: str, size: int) -> list[Option]:
    """Return the rows that have this size on every task of a kind, best first.

    Transductive rows are left out, since they also see the test items.
    """
    contest = board.contest
    cases = contest.parts[kind]
    options = []
    for score in board.scores:
        means = contest.curve(score.entrant, contest.tasks_of(kind))
        if size not in means or not score.entrant.has_all(cases):
            continue
        curves = {case: score.entrant.curves[case] for case in cases}
        trials = [curve.row.records[0] for curve in curves.values()]
        if any(trial.get("transductive") for trial in trials):
            continue
        at_size = {
            case: attrs.evolve(curve, area=[Term(curve.row, curve.points[size], 1)])
            for case, curve in curves.items()
        }
        entrant = attrs.evolve(score.entrant, curves=at_size)
        options.append(
            Option(board=board, score=score, size=size, trials=trials, entrant=entrant, mean=means[size].mean)
        )
    return sorted(options, key=lambda option: -option.merit)


def gains_among(options: Sequence[Option]) -> dict[str, Gain]:
    """Return the gain of each lever that two of these options, from one table, differ in alone.

    The options come best first. If they allow it, the gains lead step by step from the baseline to the best.
    """
    settings = {option: _settings(option) for option in options}
    own_encoders = [settings[option]["encoder"] for option in options if option.entrant.is_head]
    at_default = {
        option: _at_default(option, has_own_encoder=settings[option]["encoder"] in own_encoders)
        for option in options
    }
    pairs: dict[str, list[tuple[Option, Option]]] = defaultdict(list)
    for before, after in permutations(options, 2):
        changed = [lever for lever in LEVERS if settings[before][lever] != settings[after][lever]]
        if len(changed) == 1 and changed[0] in at_default[before] - at_default[after]:
            pairs[changed[0]].append((before, after))

    def preference(lever: str, pair: tuple[Option, Option]) -> tuple[int, bool, float]:
        _, after = pair
        later_defaults = at_default[after].intersection(LEVERS[LEVERS.index(lever) + 1 :])
        is_as_the_best = settings[after][lever] == settings[options[0]][lever]
        return len(later_defaults), is_as_the_best, after.merit

    gains = {}
    for lever, its_pairs in pairs.items():
        before, after = max(its_pairs, key=partial(preference, lever))
        measured = after.board.contest.averages.gap(after.entrant, before.entrant, list(after.entrant.curves))
        if measured:
            gains[lever] = Gain(before=before, after=after, measured=measured)
    return gains


def _settings(option: Option) -> Mapping[str, object]:
    """Return what the option has for each lever. Another revision of an entry is another setting."""
    trial = option.trials[0]
    encoder_revision, _, head_revision = str(trial["identity"]["learner"]["revision"]).partition("+")
    encoders = [
        [encoder_of(each).name, *(str(without_names(part)) for part in encoder_parts(each))]
        for each in option.trials
    ]
    return {
        "head": [str(head_of(trial)), head_revision, str(spec_of(trial, "regularizer"))],
        "encoder": [encoders, encoder_revision],
        "names": bool(trial.get("uses_class_names")),
        "selector": trial["identity"].get("selector"),
    }


def _at_default(option: Option, *, has_own_encoder: bool) -> set[str]:
    """Return the levers that the option leaves as the benchmark's baseline has them."""
    trial = option.trials[0]
    is_regularized = trial["regularizer"]["name"] != DEFAULTS["regularizer"]
    is_default = {
        "head": str(head_of(trial)) == option.board.benchmark.baseline and not is_regularized,
        "encoder": has_own_encoder,
        "names": not trial.get("uses_class_names"),
        "selector": "selector" not in trial,
    }
    return {lever for lever in LEVERS if is_default[lever]}
