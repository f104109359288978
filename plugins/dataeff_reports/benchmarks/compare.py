"""Compares two entrants of a benchmark: part by part, and two heads also encoder by encoder."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

import attrs

from dataeff_core import InputError, Record
from dataeff_core.analysis import Row, Track, key_of
from dataeff_core.store import entry_in, identity_in
from dataeff_reports.benchmarks.contest import SCORE, Contest, part_key
from dataeff_reports.benchmarks.entrants import Entrant
from dataeff_reports.benchmarks.factors import encoder_label
from dataeff_reports.benchmarks.scoreboard import cost_on
from dataeff_reports.boards.compare import Difference, RowContrast, winner_of
from dataeff_reports.boards.methods import TypedMethod, encoder_of


@attrs.frozen
class Side:
    """One side of a comparison as it was typed. The flags' entries apply where the text names none."""

    text: str
    regularizers: Sequence[str] = ()
    selectors: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.text.partition("(")[0]

    def method(self, records: Sequence[Record], *, heads_first: bool = False) -> TypedMethod:
        return TypedMethod.read(
            records, self.text, self.regularizers, self.selectors, heads_first=heads_first
        )


@attrs.frozen
class Meeting:
    """How two methods fare on one benchmark."""

    by_part: list[RowContrast]
    by_encoder: RowContrast | None = None
    """Of two heads that share more encoders than the tasks' own."""


def meeting_of(contest: Contest, first: Side, second: Side, wanted: Container[str] | None) -> Meeting:
    """Compare two heads, learners or selectors, on each whole kind of data that both have."""
    entrants = contest.chosen(wanted)
    samples = [trial for entrant in entrants for trial in entrant.samples]
    selectors = {entry_in(trial, "selector")["name"] for trial in samples}
    if {first.name, second.name} <= selectors:
        pairs = _selector_pairs(contest, entrants, first.text, second.text)
        return Meeting(
            list(filter(None, (_by_part(contest, ours, theirs, contest.tasks) for ours, theirs in pairs)))
        )
    try:
        ours, theirs = (
            side.method(samples, heads_first=not side.text.endswith("[no encoder]"))
            for side in (first, second)
        )
    except InputError:  # one of them is not in this benchmark
        return Meeting([])
    if ours.is_head and theirs.is_head:
        return _meeting_of_heads(contest, entrants, ours, theirs)
    pair = _pair(contest, entrants, ours, theirs)
    if pair is None:
        return Meeting([])
    # A learner such as `raw(head=kernel)` is a head's row, on the tasks of that encoder alone.
    tasks = _matching_tasks(pair[0], ours) & _matching_tasks(pair[1], theirs)
    contrast = _by_part(contest, *pair, tasks)
    return Meeting([contrast] if contrast else [])


def _matching_tasks(entrant: Entrant, method: TypedMethod) -> set[str]:
    return {task for (task, _), curve in entrant.curves.items() if method.matches(curve.row.records[0])}


def _meant(contest: Contest, entrants: Sequence[Entrant], method: TypedMethod) -> Entrant | None:
    matching = {}
    for entrant in entrants:
        trial = next(filter(method.matches, entrant.samples), None)
        if trial:
            matching[entrant] = trial
    if method.is_head:
        matching = {entrant: trial for entrant, trial in matching.items() if entrant.is_head} or matching
    if not matching:
        return None
    row = method.choose({entrant.row: trial for entrant, trial in matching.items()}, contest.benchmark.name)
    return next(entrant for entrant in matching if entrant.row is row)


def _pair(
    contest: Contest, entrants: Sequence[Entrant], first: TypedMethod, second: TypedMethod
) -> tuple[Entrant, Entrant] | None:
    if not all(any(any(map(m.matches, entrant.samples)) for entrant in entrants) for m in (first, second)):
        return None
    ours = _meant(contest, entrants, first)
    theirs = _meant(contest, entrants, second)
    if ours is None or theirs is None or ours is theirs:
        return None
    for entrant in (ours, theirs):
        if entrant.mixture:
            raise InputError(
                f"{entrant.row.label} has no score on {contest.benchmark.name}: it {entrant.mixture}. "
                "Run it again on the whole benchmark."
            )
    return ours, theirs


def _selector_pairs(
    contest: Contest, entrants: Sequence[Entrant], first: str, second: str
) -> Iterator[tuple[Entrant, Entrant]]:
    """Yield a pair for each learner that ran with both selectors."""
    by_learner = defaultdict(list)
    for entrant in entrants:
        trial = entrant.samples[0]
        by_learner[key_of([identity_in(trial, "learner"), identity_in(trial, "regularizer")])].append(entrant)
    samples = [entrant.samples[0] for entrant in entrants]
    ours, theirs = (TypedMethod.of_selector(samples, text) for text in (first, second))
    for group in by_learner.values():
        pair = _pair(contest, group, ours, theirs)
        if pair:
            yield pair


def _meeting_of_heads(
    contest: Contest, entrants: Sequence[Entrant], first: TypedMethod, second: TypedMethod
) -> Meeting:
    own_encoders = _pair(contest, [entrant for entrant in entrants if entrant.is_head], first, second)
    groups = defaultdict(list)
    for entrant in entrants:
        if not entrant.is_head and not entrant.mixture:
            groups[str(encoder_of(entrant.samples[0])), entrant.remark].append(entrant)
    other_encoders = list(filter(None, (_pair(contest, group, first, second) for group in groups.values())))
    by_part = _by_part(contest, *own_encoders, contest.tasks) if own_encoders else None
    by_encoder = None
    if other_encoders:
        pairs = [own_encoders, *other_encoders] if own_encoders else other_encoders
        by_encoder = _by_encoder(contest, pairs, first.text, second.text)
    return Meeting([by_part] if by_part else [], by_encoder)


def _difference(
    contest: Contest, pair: tuple[Entrant, Entrant], rows: tuple[Row, Row], part: str, point: bytes
) -> Difference | None:
    """Return the difference of a pair on one part. `rows` give the labels by which its winner goes."""
    averages = contest.averages
    cases = contest.parts[part]
    gap = averages.gap(*pair, cases)
    ours, theirs = (averages.score(entrant, cases) for entrant in pair)
    if not (gap and ours and theirs):
        return None
    return Difference(
        point=point,
        first=ours.on_this_test_set.mean,
        second=theirs.on_this_test_set.mean,
        measured=gap,
        winner=winner_of(gap, *rows, averages.sign),
    )


def _by_part(contest: Contest, first: Entrant, second: Entrant, tasks: Container[str]) -> RowContrast | None:
    if contest.conditions:
        parts = [SCORE, *contest.settings, *contest.kinds]
    else:
        parts = [SCORE, *contest.kinds, *contest.tasks]
    found = {
        part: _difference(contest, (first, second), (first.row, second.row), part, part_key(part))
        for part in parts
        if all(task in tasks for task in contest.tasks_of(part))
    }
    differences = {part: difference for part, difference in found.items() if difference}
    widest = next(iter(differences), "")
    if widest not in (SCORE, *contest.kinds):
        return None
    for kind in contest.kinds:
        is_repeat = len(contest.kinds) == 1 or len(contest.parts[kind]) == 1  # of the score, or of a task
        if is_repeat and kind != widest:
            differences.pop(kind, None)
    return RowContrast(
        track=Track(contest.title, [first.row, second.row], {part_key(p): {"part": p} for p in differences}),
        metric=contest.metric,
        first=first.row,
        second=second.row,
        differences=list(differences.values()),
        overall=differences[SCORE].measured if SCORE in differences else None,
        costs=[cost_on(contest, entrant, contest.parts[widest]) for entrant in (first, second)],
    )


def _by_encoder(
    contest: Contest, pairs: Sequence[tuple[Entrant, Entrant]], first: str, second: str
) -> RowContrast | None:
    rows = (
        Row(first, [trial for ours, _ in pairs for trial in ours.samples]),
        Row(second, [trial for _, theirs in pairs for trial in theirs.samples]),
    )
    points: dict[bytes, dict[str, str]] = {}
    differences = []
    for kind in contest.kinds:
        for pair in pairs:
            if not all(entrant.has_all(contest.parts[kind]) for entrant in pair):
                continue
            point = {"kind": kind, "encoder": encoder_label(contest, pair[0], kind)}
            difference = _difference(contest, pair, rows, kind, key_of(point))
            if difference:
                points[key_of(point)] = point
                differences.append(difference)
    if not differences:
        return None
    return RowContrast(
        track=Track(f"{contest.title} · by encoder", list(rows), points),
        metric=contest.metric,
        first=rows[0],
        second=rows[1],
        differences=differences,
    )
