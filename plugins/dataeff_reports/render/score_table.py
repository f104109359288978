"""A benchmark's score table, its table of tasks, and its chart."""

from collections.abc import Sequence
from itertools import pairwise

from dataeff_core.base import duration
from dataeff_reports.boards.benchmark import SCORE, Score, Scoreboard, part_key
from dataeff_reports.boards.entrants import CLEAN
from dataeff_reports.render.board_table import (
    RERUN_LEGEND,
    credit_columns,
    doubt_sign,
    lead_sentence,
    legend_of,
)
from dataeff_reports.render.charts import Chart, Series
from dataeff_reports.render.scale import Scale
from dataeff_reports.render.table import EMPTY, Table, Value, slug

PERCENT = Scale(100, 1)
_LINES_SHOWN = 4


def score_table(board: Scoreboard) -> Table:
    benchmark, scores = board.benchmark, board.scores
    parts = [CLEAN, *board.conditions] if benchmark.conditions else board.kinds
    columns = {
        "#": [_place(score, board.kinds) for score in scores],
        "method": [Value(score.row.label + " (!)" * bool(score.flags)) for score in scores],
        SCORE: [_value(score, SCORE, with_interval=True) for score in scores],
        "labels saved": [Value(f"{r}×", order=r.size) if (r := s.against_random) else EMPTY for s in scores],
        **{part: [_value(score, part) for score in scores] for part in parts},
        "worst task": [
            Value(f"{PERCENT.number(s.worst[1], '+')} ({s.worst[0]})", order=s.worst[1])
            if s.worst and not benchmark.conditions
            else EMPTY
            for s in scores
        ],
        "time": [
            Value(duration(s.seconds) + " (GPU)" * s.timed_on_gpu, order=s.seconds) if s.seconds else EMPTY
            for s in scores
        ],
        **credit_columns([score.row for score in scores]),
    }
    columns = {name: values for name, values in columns.items() if name == "#" or set(values) != {EMPTY}}
    meanings = {
        "labels saved": f"Labels saved: to match it, {benchmark.baseline} needs this many times as many "
        "random labels.",
        "worst task": f"Worst task: its smallest gain over {benchmark.baseline}, in points.",
        CLEAN: "In brackets: the change from its own score on the same tasks when they are clean.",
        "time": "Time: one repeat of its tasks, with their encoding.",
    }
    notes = [
        lead_sentence(a.row.label, b.row.label, a.lead, PERCENT, "", behind_alone=b.area.behind_alone)
        for a, b in pairwise(scores)
        if a.lead and b.area
    ]
    notes += [
        f"(!) {s.row.label}: {'; '.join(s.flags)}{'' if s.area else '; no overall rank'}."
        for s in scores
        if s.flags
    ]
    encoders = dict.fromkeys(f"{task.encoder} for {task.kind}" for task in benchmark.tasks)
    whole = " A whole learner is ranked on its kinds of data." * any(not s.entrant.is_head for s in scores)
    notes += [
        f"A head runs on {', '.join(encoders)}.{whole}",
        " ".join(text for name, text in meanings.items() if name in columns),
        *board.notes,
    ]
    legend = legend_of([cell for score in scores for cell in score.cells.values()], [])
    legend += ["A row is ranked only against those with the same advantages, such as pre-training."] * any(
        score.row.league for score in scores
    )
    over = f"{len(benchmark.tasks)} tasks" + f" and {len(board.conditions)} conditions" * bool(
        benchmark.conditions
    )
    caption = (
        f"Score: {_metric(board)} ± its 95% interval on new data. It is the mean over {over} of the "
        f"area under the curve at {', '.join(map(str, benchmark.sizes))} labels per class, with "
        f"{board.repeats} repeats."
    )
    return Table(
        *(
            board.track.title,
            caption,
            list(columns),
            list(map(list, zip(*columns.values(), strict=True))),
            notes,
            2,
        ),
        legend=legend + [RERUN_LEGEND] * ("rerun" in columns),
        label=slug("score", board.suite),
        methods=[score.row for score in scores],
        highest_first=[SCORE, "labels saved", *parts, "worst task"],
        sections=_sections(board),
    )


def task_table(board: Scoreboard) -> Table:
    """Return each row's area on each task."""
    tasks = [task.title for task in board.benchmark.tasks]
    rows = [
        [Value(score.row.label), *(_value(score, task, with_interval=True) for task in tasks)]
        for score in board.scores
    ]
    caption = f"The area under each task's curve of {_metric(board)}"
    return Table(
        f"{board.track.title} · by task",
        caption
        + ", as a mean over the conditions" * bool(board.conditions)
        + ", ± its 95% interval on new data.",
        ["method", *tasks],
        rows,
        [],
        label=slug("tasks", board.suite),
        methods=[score.row for score in board.scores],
        highest_first=tasks,
        sections=_sections(board),
    )


def _metric(board: Scoreboard) -> str:
    return board.metric.replace("_", " ") + PERCENT.unit


def _sections(board: Scoreboard) -> dict[int, str]:
    """Return a heading for each group of rows that is ranked apart."""

    def heading(score: Score) -> str:
        kinds = [kind for kind in board.kinds if part_key(kind) in score.cells]
        if not score.area and (score.entrant.is_head or not kinds):
            return "incomplete"
        return ", ".join(
            filter(None, ["" if score.area else f"on {' and '.join(kinds)} only", score.row.league])
        )

    headings = ["", *map(heading, board.scores)]
    return {number: new for number, (old, new) in enumerate(pairwise(headings)) if new != old}


def _place(score: Score, kinds: Sequence[str]) -> Value:
    if score.place:
        return Value(str(score.place), order=score.place)
    by_kind = {} if score.entrant.is_head or score.area else score.places_by_kind
    is_single = sum(part_key(kind) in score.cells for kind in kinds) == 1
    texts = [str(place) if is_single else f"{place} on {kind}" for kind, place in by_kind.items()]
    return Value(", ".join(texts) or "–", order=min(by_kind.values(), default=None))


def _value(score: Score, part: str, *, with_interval: bool = False) -> Value:
    if not (cell := score.cells.get(part_key(part))):
        return EMPTY
    text = PERCENT.number(cell.estimate.mean)
    if with_interval and cell.on_new_data:
        text = PERCENT.interval(cell.on_new_data)
    elif (change := score.changes.get(part)) is not None:
        text += f" ({PERCENT.number(change, '+')})"
    return Value(text + doubt_sign(cell), cell.best, cell.estimate.mean)


def score_chart(board: Scoreboard) -> Chart:
    """Return the curves averaged over the tasks; or, where there are conditions, the score under each."""
    scores = [score for score in board.scores if score.area]
    scores = scores or [score for score in board.scores if score.curve]
    parts = [CLEAN, *board.conditions] if board.conditions else []
    series, ticks = [], dict[float, str]()
    for place, score in enumerate(scores):
        cells = {
            n: cell.estimate for n, part in enumerate(parts) if (cell := score.cells.get(part_key(part)))
        }
        estimates = cells or score.curve
        ticks |= {float(x): parts[x] if parts else str(x) for x in estimates}
        unit = "" if parts else " labels per class"
        series.append(
            Series(
                score.row.title,
                list(map(float, estimates)),
                [100 * estimate.mean for estimate in estimates.values()],
                [100 * (estimate.margin or 0) for estimate in estimates.values()],
                score.row.league,
                readings=[f"at {ticks[x]}{unit}: {PERCENT.interval(e)}" for x, e in estimates.items()],
                is_minor=place >= _LINES_SHOWN and not score.entrant.is_baseline,
            )
        )
    return Chart(
        board.track.title,
        "condition" if parts else "labels per class",
        f"mean {_metric(board)}",
        sorted(series, key=lambda each: each.is_minor),
        dict(sorted(ticks.items())),
        log_x=not parts,
        joined=not parts,
        is_percent=True,
    )
