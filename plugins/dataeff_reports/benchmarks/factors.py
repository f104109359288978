"""Ranks a benchmark's encoders or its regularizers, with the rest of each method held fixed."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence

import attrs

from dataeff_core import Record
from dataeff_core.analysis import Row, Track, advantages_of
from dataeff_core.store import DEFAULTS, method_text, spec_of
from dataeff_reports.benchmarks.admission import FROM_SCRATCH, PRETRAINED
from dataeff_reports.benchmarks.contest import Contest, part_key
from dataeff_reports.benchmarks.entrants import Entrant
from dataeff_reports.benchmarks.scoreboard import (
    NO_LABELS,
    Score,
    Scoreboard,
    by_section,
    general_notes,
    give_places,
    judge_on,
    one_for_each_grid,
    score_of,
    scoreboard_of,
)
from dataeff_reports.boards.methods import encoder_of, head_name, head_of, is_newer
from dataeff_reports.boards.notes import Note
from dataeff_reports.boards.pools import uses_pool
from dataeff_reports.boards.significance import Cell

OWN_CLASSIFIER = "own classifier"
"""The column of the learners that have no head."""


@attrs.define(eq=False, kw_only=True)
class EncoderBoard(Scoreboard):
    """The encoders on one kind of data. Its points are heads, and all its cells have their verdicts."""

    kind: str
    heads_with_pool: list[str]

    def marked_parts(self, score: Score) -> list[str]:
        return self.columns

    def judge_all_parts(self) -> None:
        pass


def encoder_boards(contest: Contest, wanted: Container[str] | None) -> list[Scoreboard]:
    """Return a table for each kind of data, with a row for each encoder and a column for each head."""
    entrants = [entrant for entrant in contest.chosen(wanted) if _is_plain(entrant.samples[0])]
    by_kind = {kind: _by_encoder_and_head(contest, entrants, kind) for kind in contest.kinds}
    # A head that ran under each task's own encoder alone compares no encoders.
    shared = {contest.benchmark.baseline, OWN_CLASSIFIER}
    for table in by_kind.values():
        shared |= {head for row in table.values() for head, score in row.items() if not score.entrant.is_head}
    boards: list[Scoreboard] = []
    for kind, table in by_kind.items():
        if wanted is None:
            table = {
                encoder: {h: row[h] for h in row if h in shared} or row for encoder, row in table.items()
            }
        if table:
            boards.append(_encoder_board(contest, kind, table))
    return boards


def _is_plain(trial: Record) -> bool:
    return trial["regularizer"]["name"] == DEFAULTS["regularizer"] and "selector" not in trial


def trial_on(contest: Contest, entrant: Entrant, kind: str) -> Record:
    """Return one of the entrant's trials on a kind of data that it has in full."""
    return entrant.curves[contest.parts[kind][0]].row.records[0]


def encoder_label(contest: Contest, entrant: Entrant, kind: str) -> str:
    """Return the entrant's encoder on a kind of data, or its whole learner if that has no head."""
    if entrant.is_head:
        return " and ".join(dict.fromkeys(t.encoder for t in contest.benchmark.tasks if t.kind == kind))
    trial = trial_on(contest, entrant, kind)
    if not head_name(trial):
        return entrant.row.label
    return f"{encoder_of(trial)} [revised]" if entrant.remark else str(encoder_of(trial))


def _by_encoder_and_head(
    contest: Contest, entrants: Sequence[Entrant], kind: str
) -> dict[str, dict[str, Score]]:
    """Return the scores on one kind of data. Of a grid it takes the best, and of revisions the newest."""
    complete = [entrant for entrant in entrants if entrant.has_all(contest.parts[kind])]
    scores = [score_of(contest, entrant, contest.baseline, kind) for entrant in complete]
    table: dict[str, dict[str, Score]] = defaultdict(dict)
    for score in one_for_each_grid(contest, scores, keep=contest.baseline):
        trial = trial_on(contest, score.entrant, kind)
        row = table[encoder_label(contest, score.entrant, kind)]
        head = str(head_of(trial) or OWN_CLASSIFIER)
        if head not in row or is_newer(trial, trial_on(contest, row[head].entrant, kind)):
            row[head] = score
    return table


def _encoder_league(trials: Sequence[Record]) -> str:
    """Return what the encoder brings under every head. A head's own advantages set its column apart."""
    advantages = [each for each in advantages_of(trials[0]) if each != "transductive"]
    advantages = [each for each in advantages if all(each in advantages_of(trial) for trial in trials)]
    return ", ".join(advantages if PRETRAINED in advantages else [FROM_SCRATCH, *advantages])


def _encoder_board(contest: Contest, kind: str, table: Mapping[str, Mapping[str, Score]]) -> EncoderBoard:
    baseline = contest.benchmark.baseline
    leagues: dict[str, dict[str, Mapping[str, Score]]] = defaultdict(dict)
    for encoder, row in table.items():
        league = _encoder_league([trial_on(contest, score.entrant, kind) for score in row.values()])
        leagues[league][encoder] = row
    rows: list[Score] = []
    ranking_heads = {}
    for league in sorted(leagues, key=lambda league: (PRETRAINED not in league, league)):
        ranking_heads[league] = _ranking_head(leagues[league], baseline)
        rows += _league_rows(contest, kind, league, leagues[league], ranking_heads[league])
    for section in by_section(rows):
        give_places(contest, section, contest.parts[kind])
    for score in rows:
        score.rank = score.place = score.section_place
    counts = Counter(head for row in table.values() for head in row)
    heads = sorted(counts, key=lambda head: (head == OWN_CLASSIFIER, head != baseline, -counts[head], head))
    with_pool = {head for row in table.values() for head, score in row.items() if uses_pool(score.row)}
    points = {part_key(part): {"part": part} for part in [*heads, NO_LABELS]}
    return EncoderBoard(
        track=Track(f"{contest.title} · encoders of {kind}", [score.row for score in rows], points),
        metric=contest.metric,
        ranked_points=[part_key(head) for head in dict.fromkeys(ranking_heads.values())],
        standings=list(rows),
        baseline=baseline,
        notes=general_notes(contest, rows),
        contest=contest,
        columns=heads,
        anchor=f"encoders {kind}",
        kind=kind,
        heads_with_pool=[head for head in heads if head in with_pool and head != OWN_CLASSIFIER],
    )


def _ranking_head(rows: Mapping[str, Mapping[str, Score]], baseline: str) -> str:
    """Return the head that most encoders of a league have: the baseline if it can, or else the strongest."""
    merits = defaultdict(list)
    for row in rows.values():
        for head in row.keys() - {OWN_CLASSIFIER}:
            merits[head].append(row[head].merit or 0)
    return max(
        merits, key=lambda h: (len(merits[h]), h == baseline, sum(merits[h]), h), default=OWN_CLASSIFIER
    )


def _league_rows(
    contest: Contest, kind: str, league: str, table: Mapping[str, Mapping[str, Score]], ranking_head: str
) -> list[Score]:
    """Judge each column of one league, and return its rows in order. Those without a head rank too."""
    columns: dict[str, dict[Entrant, Cell]] = defaultdict(dict)
    for row in table.values():
        for head, score in row.items():
            column = ranking_head if head == OWN_CLASSIFIER else head
            columns[column][score.entrant] = score.cells[part_key(kind)]
    for cells in columns.values():
        judge_on(contest, contest.parts[kind], cells)
    rows = [_encoder_row(contest, kind, league, encoder, row, ranking_head) for encoder, row in table.items()]
    return sorted(rows, key=lambda score: (score.merit is None, -(score.merit or 0), score.row.label))


def _encoder_row(
    contest: Contest, kind: str, league: str, encoder: str, by_head: Mapping[str, Score], ranking_head: str
) -> Score:
    scores = list(by_head.values())
    ranked = by_head.get(ranking_head) or by_head.get(OWN_CLASSIFIER)
    cells = {part_key(head): score.cells[part_key(kind)] for head, score in by_head.items()}
    at_zero = max((s for s in scores if 0 in s.curve), key=lambda score: score.curve[0].mean, default=None)
    if at_zero:
        cells[part_key(NO_LABELS)] = at_zero.cells[part_key(NO_LABELS)]
    curves = [score.entrant.curves[case] for score in scores for case in contest.parts[kind]]
    records = [record for curve in curves for record in curve.row.records]
    shown = ranked or scores[0]
    dearest = max((score.cost for score in scores), key=lambda cost: cost.encoding)
    return attrs.evolve(
        shown,
        row=Row(encoder, records, league),
        cells=cells,
        flags=list(dict.fromkeys(score.entrant.remark for score in scores if score.entrant.remark)),
        cost=attrs.evolve(shown.cost, encoding=dearest.encoding, is_upper_bound=dearest.is_upper_bound),
        area=ranked.cells[part_key(kind)] if ranked else None,
        merit=ranked.merit if ranked else None,
        section=league if ranking_head == OWN_CLASSIFIER else f"{league}, ranked under {ranking_head}",
        baseline_needs=at_zero.baseline_needs if at_zero else None,
        best_of=max(score.best_of for score in scores),
        settings_tried=max(score.settings_tried for score in scores),
        disclosures={name: text for score in scores for name, text in score.disclosures.items()},
    )


def regularizer_boards(contest: Contest, wanted: Container[str] | None) -> list[Scoreboard]:
    """Return a table for each method that ran with a regularizer. Its baseline is that method without any."""
    groups: dict[tuple[str, bool], list[Entrant]] = defaultdict(list)
    for entrant in contest.chosen():
        groups[_without_regularizer(entrant), entrant.is_head].append(entrant)
    chosen = set(contest.chosen(wanted))
    boards = []
    for (method, _), entrants in groups.items():
        plain = [e for e in entrants if e.samples[0]["regularizer"]["name"] == DEFAULTS["regularizer"]]
        regularized = [entrant for entrant in entrants if entrant in chosen and entrant not in plain]
        if not regularized:
            continue
        baseline = next(
            (e for e in plain if not any(is_newer(o.samples[0], e.samples[0]) for o in plain)), None
        )
        board = scoreboard_of(contest, [*plain, *regularized], baseline)
        for score in board.scores:
            score.row = attrs.evolve(score.row, label=_regularizer_label(score.entrant))
            score.against_random = None  # this baseline's curve ends too early to tell the labels saved
            if baseline and baseline is not score.entrant:
                score.against_baseline = contest.averages.gap(
                    score.entrant, baseline, contest.cases_due(baseline)
                )
        board.track.title += f" · regularizers of {method}"
        board.baseline = "no regularizer"
        board.anchor = f"regularizers {method}"
        if baseline is None:
            board.notes.append(
                Note(
                    f"These results lack {method} without a regularizer.", "-r none runs it.", is_warning=True
                )
            )
        boards.append(board)
    return boards


def _without_regularizer(entrant: Entrant) -> str:
    trial = entrant.samples[0]
    learner = head_of(trial) if entrant.is_head else spec_of(trial, "learner")
    return method_text(str(learner), DEFAULTS["regularizer"], str(spec_of(trial, "selector")))


def _regularizer_label(entrant: Entrant) -> str:
    label = str(spec_of(entrant.samples[0], "regularizer"))
    version = f" [{entrant.version}]"
    return label + version if entrant.row.label.endswith(version) else label
