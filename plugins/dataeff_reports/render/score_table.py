"""Lays a score over tasks out: a benchmark's table, its table of tasks, and its tables of encoders."""

from collections import defaultdict
from collections.abc import Container, Sequence

import attrs

from dataeff_reports.benchmarks.contest import SCORE, has_any, part_key
from dataeff_reports.benchmarks.entrants import CLEAN
from dataeff_reports.benchmarks.factors import EncoderBoard
from dataeff_reports.benchmarks.scoreboard import NO_LABELS, Score, Scoreboard, by_section
from dataeff_reports.boards.notes import Note
from dataeff_reports.boards.significance import Cell
from dataeff_reports.render import marks
from dataeff_reports.render.anchors import score_anchor
from dataeff_reports.render.board_table import scale_of
from dataeff_reports.render.scale import PERCENT, Scale
from dataeff_reports.render.table import EMPTY, ReportTable, Value, non_empty
from dataeff_reports.render.verdict import finding_on, lead_sentence, mark_sentence


def score_scale(board: Scoreboard) -> Scale:
    scale = scale_of(board)
    return PERCENT if scale.is_percent else scale


def metric_text(board: Scoreboard) -> str:
    return score_scale(board).heading(board.metric)


def unit_of(board: Scoreboard) -> str:
    return board.contest.tracks[0].unit


def score_table(board: Scoreboard, own: Container[str] = ()) -> ReportTable:
    """Return a benchmark's table. Its verdict is on the rows that are ranked with one's `own` trials."""
    if isinstance(board, EncoderBoard):
        return _encoder_table(board, own)
    scores, contest = board.scores, board.contest
    scale = score_scale(board)
    names = [_name(score) for score in scores]
    against_baseline = {
        "gain": [_gain_value(score, scale) for score in scores],
        "wins": list(map(_wins_value, scores)),
        "labels saved": [marks.ratio_value(score.against_random) for score in scores],
    }
    further = {
        NO_LABELS: [_no_labels_value(score, scale) for score in scores],
        "worst task": [EMPTY if contest.conditions else _worst_value(score, scale) for score in scores],
        **(marks.cost_columns(scores) if contest.benchmark.name else {}),
        **marks.credit_columns(scores),
    }
    parts = {board.headings.get(part, part): _part_column(board, part, scale) for part in board.columns}
    if len(contest.kinds) == 1 and not contest.conditions:  # that kind would only repeat the score
        parts = {}
    columns = [
        ("#", [marks.place_value(score.section_place) for score in scores]),
        ("method", names),
        *non_empty({SCORE: _part_column(board, SCORE, scale, with_interval=True)}),
        *non_empty(against_baseline),
        *non_empty(parts),
        *non_empty(further),
    ]
    headings = [heading for heading, _ in columns]
    legend = marks.pool_legend(names)
    if contest.benchmark.name:
        legend += marks.cost_legend(scores)
    if any(score.row.league for score in scores):
        legend.append(marks.LEAGUE_LEGEND)
    if "rerun" in headings:
        legend.append(marks.RERUN_LEGEND)
    verdict, findings = _verdicts(board, own)
    best_is_highest = [SCORE, NO_LABELS, "gain", *parts] if board.higher_is_better else []
    return ReportTable.of_columns(
        columns,
        title=board.track.title,
        caption=_caption(board),
        verdict=verdict,
        notes=[
            *findings,
            *_gain_sentences(board),
            *_how_rows_enter(board),
            *_meanings(board, headings),
            *_row_notes(board),
        ],
        keys=2,
        legend=legend,
        label=score_anchor(board),
        methods=[score.row for score in scores],
        highest_first=[*best_is_highest, "wins", "labels saved", "worst task"],
        sections=_sections(scores),
    )


def task_table(board: Scoreboard, *, with_gains: bool = False) -> ReportTable:
    """Return each row's score and its area on each task, with an interval or the gain over the baseline."""
    if isinstance(board, EncoderBoard):
        return _encoder_table(board)
    parts = [SCORE, *board.contest.tasks]
    for league in {score.row.league for score in board.scores}:
        for part in parts:
            board.judge_part(part, league)
    scale = score_scale(board)
    names = [_name(score) for score in board.scores]
    columns = {
        board.headings.get(part, part): [
            _value(s.cell(part), scale, with_interval=True) for s in board.scores
        ]
        for part in parts
    }
    beside = "± its 95% interval on new data"
    if with_gains and any(score.gains for score in board.scores):
        beside = f"and in brackets the gain over {board.baseline}"
        for task in board.contest.tasks:
            columns[board.headings.get(task, task)] = [
                _value(s.cell(task), scale, with_interval=False, change=s.gains.get(task))
                for s in board.scores
            ]
    is_marked = any(value.marked for values in columns.values() for value in values)
    conditions = ", as a mean over the conditions" if board.contest.conditions else ""
    return ReportTable.of_columns(
        [("method", names), *non_empty(columns)],
        title=f"{board.track.title} · by task",
        caption=(
            f"The area under each task's curve of {metric_text(board)} at {_sizes_text(board)}{conditions}, "
            f"{beside}. The score is the mean over the tasks."
        ),
        verdict=mark_sentence() if is_marked else "",
        notes=_row_notes(board),
        legend=marks.pool_legend(names),
        label=score_anchor(board, "tasks"),
        methods=[score.row for score in board.scores],
        highest_first=list(columns) if board.higher_is_better else [],
        sections=_sections(board.scores),
    )


def _encoder_table(board: EncoderBoard, own: Container[str] = ()) -> ReportTable:
    scores = board.scores
    scale = score_scale(board)
    heads = {head: _part_column(board, head, scale, with_interval=True) for head in board.columns}
    further = {
        NO_LABELS: [_no_labels_value(score, scale) for score in scores],
        "encoding": marks.cost_columns(scores)["encoding"],
        **marks.credit_columns(scores),
    }
    columns = [
        ("#", [marks.place_value(score.section_place) for score in scores]),
        ("encoder", [_name(score, shows_pool=False) for score in scores]),
        *heads.items(),
        *non_empty(further),
    ]
    verdict, findings = _verdicts(board, own)
    notes = [*findings, *_encoder_sentences(board)]
    tasks = board.contest.tasks_of(board.kind)
    return ReportTable.of_columns(
        columns,
        title=board.track.title,
        caption=(
            f"By head, {metric_text(board)} ± its 95% interval on new data. It is the mean over "
            f"{', '.join(tasks)} of the area under the curve at {_sizes_text(board)}."
        ),
        verdict=verdict,
        notes=[*notes, *_meanings(board, [heading for heading, _ in columns]), *_row_notes(board)],
        keys=2,
        legend=marks.cost_legend(score for score in scores if score.cost.encoding),
        label=score_anchor(board),
        methods=[score.row for score in scores],
        highest_first=[*heads, NO_LABELS] if board.higher_is_better else [],
        sections=_sections(scores),
    )


def _name(score: Score, *, shows_pool: bool = True) -> Value:
    remark = ""
    if score.settings_tried > 1:
        which = "best" if score.best_of == score.settings_tried else "one"
        remark = f"{which} of {score.settings_tried}"
    return marks.marked_name(score.row.label, score, shows_pool=shows_pool, remark=remark)


def _part_column(board: Scoreboard, part: str, scale: Scale, *, with_interval: bool = False) -> list[Value]:
    column = []
    for score in board.scores:
        cell = score.cell(part)
        if cell and part not in board.marked_parts(score):
            cell = attrs.evolve(cell, verdict=None)
        column.append(_value(cell, scale, with_interval=with_interval, change=score.changes.get(part)))
    return column


def _value(cell: Cell | None, scale: Scale, *, with_interval: bool, change: float | None = None) -> Value:
    if cell is None:
        return EMPTY
    text = (
        scale.interval(cell.on_new_data)
        if with_interval and cell.on_new_data
        else scale.number(cell.estimate.mean)
    )
    if change is not None:
        text += f" ({scale.number(change, '+')})"
    return Value(text, marked=cell.best, order=cell.estimate.mean)


def _wins_value(score: Score) -> Value:
    if not score.gains:
        return EMPTY
    n_tasks = len(score.gains)
    return Value(f"{score.wins} of {n_tasks}", order=score.wins, short=f"{score.wins}/{n_tasks}")


def _gain_value(score: Score, scale: Scale) -> Value:
    gain = score.against_baseline
    if gain is None:
        return EMPTY
    return Value(scale.interval(gain.tested or gain.on_this_test_set, "+"), order=gain.on_this_test_set.mean)


def _no_labels_value(score: Score, scale: Scale) -> Value:
    cell = score.cell(NO_LABELS)
    if cell is None:
        return EMPTY
    mean = scale.number(cell.estimate.mean)
    text = f"{mean} ({score.baseline_needs})" if score.baseline_needs else mean
    return Value(text, order=cell.estimate.mean, short=mean)


def _worst_value(score: Score, scale: Scale) -> Value:
    if score.worst is None:
        return EMPTY
    task, gain = score.worst
    return Value(f"{scale.number(gain, '+')} ({task})", order=gain)


def _sections(scores: Sequence[Score]) -> dict[int, str]:
    """Return a heading for each group of rows that is ranked apart."""
    return marks.section_starts(score.section for score in scores)


def _sizes_text(board: Scoreboard) -> str:
    return f"{', '.join(map(str, board.benchmark.sizes))} {unit_of(board)}"


def _caption(board: Scoreboard) -> str:
    contest = board.contest
    over = f"{len(contest.tasks)} {'tasks' if contest.kinds else 'datasets'}"
    if contest.conditions:
        over += f" and {len(contest.conditions)} conditions"
    direction = "" if board.higher_is_better else ", where lower is better"
    repeats = f", with {contest.repeats} repeats" if contest.repeats else ""
    return (
        f"Score: {metric_text(board)} ± its 95% interval on new data{direction}. It is the mean over "
        f"{over} of the area under the curve at {_sizes_text(board)}{repeats}. {contest.remark}"
    ).strip()


def _verdicts(board: Scoreboard, own: Container[str]) -> tuple[str, list[str]]:
    """Return the sentence on the mark, and the findings on the sections that it is not about.

    It is about the first section in which rows could be tested, unless another has one's `own` trials.
    """
    sections = by_section(board.scores)
    sections.sort(key=lambda section: not any(has_any(score.row.records, own) for score in section))
    findings = list(filter(None, (_finding(board, section) for section in sections)))
    return mark_sentence(findings[0]) if findings else "", findings[1:]


def _finding(board: Scoreboard, section: Sequence[Score]) -> str:
    """Say how the best row of a section stands, in the column that sets its rank."""
    scale = score_scale(board)
    if section[0].area:
        return finding_on({score.row.label: score.area for score in section if score.area}, scale)
    kind = section[0].kinds[0]
    league = [score for score in board.scores if score.row.league == section[0].row.league]
    cells = {score.row.label: score.cells[part_key(kind)] for score in league if score.cell(kind)}
    return finding_on(cells, scale, where=f" on {kind}")


def _gain_sentences(board: Scoreboard) -> list[str]:
    """Return a sentence on each row that is tested against the baseline."""
    return [
        lead_sentence(score.row.label, board.baseline, score.against_baseline, score_scale(board))
        for score in board.scores
        if score.against_baseline
    ]


def _encoder_sentences(board: Scoreboard) -> list[str]:
    """Say on which encoders the heads run; or, in a table of encoders, which heads use the pool."""
    if isinstance(board, EncoderBoard):
        heads = ", ".join(board.heads_with_pool)
        return [f"These heads also see the unlabelled items: {heads}."] if heads else []
    if not any(score.entrant.is_head for score in board.scores):
        return []
    encoders = dict.fromkeys(f"{task.encoder} for {task.kind}" for task in board.benchmark.tasks)
    return [f"A head runs on {', '.join(encoders)}."]


def _how_rows_enter(board: Scoreboard) -> list[str]:
    sentences = _encoder_sentences(board)
    if any(score.kinds != board.contest.kinds for score in board.scores):
        sentences.append("A whole learner is ranked on its kinds of data.")
    return [" ".join(sentences)] if sentences else []


def _meanings(board: Scoreboard, headings: Sequence[str]) -> list[str]:
    """Return a note that explains the table's columns."""
    baseline = board.baseline
    needs = ""
    if any(score.baseline_needs for score in board.scores):
        needs = f"; in brackets, the {unit_of(board)} that {baseline} needs to match it"
    meanings = {
        "gain": f"Gain: over {baseline}, ± the 95% interval on which its verdict rests.",
        "wins": f"Wins: the tasks on which it is ahead of {baseline}.",
        "labels saved": f"Labels saved: to match it, {baseline} needs this many times as many random labels.",
        NO_LABELS: f"No labels: from the classes' names alone, and no part of the score{needs}.",
        "worst task": f"Worst task: its smallest gain over {baseline}, in points.",
        CLEAN: "In brackets: the change from its score on the same tasks and classes when they are clean.",
        "time": "Time: its own CPU time for one repeat of its tasks.",
        "encoding": "Encoding: that of the items it needs, from an empty cache.",
    }
    sentences = [text for heading, text in meanings.items() if heading in headings]
    return [" ".join(sentences)] if sentences else []


def grid_notes(board: Scoreboard) -> list[Note]:
    return [
        marks.grid_note(
            score.row.label,
            score.settings_tried,
            advice="--dev tunes without them.",
            is_best=score.best_of == score.settings_tried,
        )
        for score in board.scores
        if score.settings_tried > 1
    ]


def _row_notes(board: Scoreboard) -> list[str | Note]:
    """Return what a reader must know about the rows, in any table that shows them."""
    labels_by_flags = defaultdict(list)
    for score in board.scores:
        if score.flags:
            flags = [*score.flags, "no overall rank"] if score.merit is None else score.flags
            labels_by_flags["; ".join(flags)].append(score.row.label)
    notes = [
        Note(f"{', '.join(labels)}: {flags}.", is_warning=True) for flags, labels in labels_by_flags.items()
    ]
    return [*notes, *grid_notes(board), *marks.disclosures_of(board.scores), *board.notes]
