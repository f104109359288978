"""The leaderboard as one web page that loads nothing from outside."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import attrs
import jinja2

from dataeff_core import InputError, Published, Record, Suite
from dataeff_core.analysis import Filter, Track, passes
from dataeff_core.store import spec_of
from dataeff_reports.boards.benchmark import Scoreboard
from dataeff_reports.boards.budgets import Budget, Option, budgets_of
from dataeff_reports.boards.overview import Overview
from dataeff_reports.boards.ranking import Board
from dataeff_reports.boards.side_studies import block_filters
from dataeff_reports.render.charts import charts_of
from dataeff_reports.render.looks import style_numbers
from dataeff_reports.render.page_section import Sections
from dataeff_reports.render.published import published_tables
from dataeff_reports.render.scale import Scale
from dataeff_reports.render.score_table import score_chart
from dataeff_reports.render.table import track_anchor
from dataeff_reports.render.tailoring import renamed_board, renamed_overview
from dataeff_reports.render.titles import Titles

_APPROACHES = {
    "no pre-training": "It learns from the labels alone.",
    "pre-training": "It builds on a model trained on other data.",
    "the pool": "It also sees items that have no label.",
    "choosing labels": "A selector picks which items to label.",
}
_OTHER_KIND, _MOST_OPTIONS = "other data", 3


def as_page(
    boards: Sequence[Board],
    published: Sequence[Published],
    *,
    overviews: Sequence[Overview] = (),
    scoreboards: Sequence[Scoreboard] = (),
    main_suites: Mapping[str, Suite] | None = None,
    left_out: Sequence[Record] = (),
    titles: Titles | None = None,
    title: str | None = None,
    submit_url: str | None = None,
    install: str | None = None,
) -> str:
    """Return the page: the benchmarks, the results by data and size, the boards, and how to take part."""
    if submit_url is not None and not re.fullmatch(r"(https?://|mailto:)\S+", submit_url, re.IGNORECASE):
        raise InputError(f"--submit-url must begin with https://, http:// or mailto:, not {submit_url!r}.")
    of_tasks = {task.dataset: task.title for board in scoreboards for task in board.benchmark.tasks}
    titles = attrs.evolve(titles or Titles(), datasets=of_tasks)
    tracks = list(dict.fromkeys([*(t for s in scoreboards for t in s.tracks), *(b.track for b in boards)]))
    rows = [s.row for board in boards for s in board.standings] + [
        s.row for b in scoreboards for s in b.scores
    ]
    names = titles.of_rows(rows)
    boards = [attrs.evolve(renamed_board(board, names), track=board.track) for board in boards]
    scoreboards = [renamed_board(scoreboard, names) for scoreboard in scoreboards]

    charts = {board: [chart for chart in charts_of(board) if len(chart.ticks) > 1] for board in boards}
    styles = style_numbers([*map(score_chart, scoreboards), *(c for each in charts.values() for c in each)])
    kinds = _kinds(tracks, scoreboards, titles)
    sections = Sections(titles, kinds, styles, charts, published_tables(boards, published), left_out)
    across = [sections.overview(renamed_overview(overview, names)) for overview in overviews]
    parts: list[tuple[str | None, str, list[Any], list[Any]]] = [
        (name, summary, [], list(map(sections.track, its_tracks)))
        for name, summary, its_tracks in _grouped(boards, main_suites or {})
    ]
    budgets, anchors = budgets_of(tracks), {track_anchor(board.track) for board in boards}
    assets = files(__package__) / "assets"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (assets / name).read_text("utf-8")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.jinja").render(
        title=title or "dataeff leaderboard",
        submit_url=submit_url,
        install=install and shlex.quote(install),
        scores=list(map(sections.score, scoreboards)),
        menu=_menu(tracks, budgets, kinds, titles),
        approaches=_APPROACHES,
        budgets=[_budget(budget, sections, anchors) for budget in budgets],
        parts=[(None, "Across datasets", across, [])] * bool(across) + parts,
        entering=_steps_to_enter(
            scoreboards, [section["command"] for *_, found in parts for section in found]
        ),
        style=(assets / "page.css").read_text("utf-8"),
        script=(assets / "page.js").read_text("utf-8"),
    )


def _kinds(tracks: Sequence[Track], scoreboards: Sequence[Scoreboard], titles: Titles) -> dict[str, str]:
    """Return each dataset's kind of data: as a benchmark states it, or as its learners show it."""
    samples: dict[str, list[Record]] = defaultdict(list)
    for track in tracks:
        samples[track.sample["dataset"]["name"]] += [row.records[0] for row in track.rows]
    found = {name: titles.inputs_of(records) for name, records in samples.items()}
    found = {name: "tables" if kind == "vectors" else kind for name, kind in found.items()}
    found |= {t.dataset.partition("(")[0]: t.kind for board in scoreboards for t in board.benchmark.tasks}
    return {track.dataset: found[track.sample["dataset"]["name"]] or _OTHER_KIND for track in tracks}


def _size(budget: Budget) -> str:
    return str(budget.per_class or f"{budget.labels}-in-all")


def _menu(
    tracks: Sequence[Track], budgets: Sequence[Budget], kinds: Mapping[str, str], titles: Titles
) -> dict[str, list[tuple[str, str, dict[str, Any]]]]:
    """Return, under each kind, its choices of data: a value, a text, and the sizes that exist for it."""

    def choice(value: str, text: str, its_budgets: Sequence[Budget], *, is_kind: bool) -> Any:
        sizes, filled = {}, Counter[str]()
        for budget in sorted(its_budgets, key=lambda b: (b.per_class or 0) if is_kind else b.labels):
            per_class, total = f"{budget.per_class} per class", f"{budget.labels:,} in all"
            if budget.per_class or not is_kind:
                sizes[_size(budget)] = (
                    per_class if is_kind else f"{per_class}, {total}" if budget.per_class else total
                )
                filled[_size(budget)] += sum(map(bool, budget.options.values()))
        usual = max(reversed(filled), key=filled.__getitem__, default="")
        return value, text, {"sizes": list(sizes.items()), "usual": usual, "isKind": is_kind}

    named = {track.dataset: titles.of_spec("dataset", spec_of(track.sample, "dataset")) for track in tracks}
    menu = {}
    for kind in sorted(set(kinds.values()), key=lambda kind: (kind == _OTHER_KIND, kind)):
        datasets = sorted(
            (name for name in named if kinds[name] == kind), key=lambda name: named[name].lower()
        )
        whole = choice(
            f"all {kind}", f"All {kind}", [b for b in budgets if b.dataset in datasets], is_kind=True
        )
        menu[kind] = [whole] * (len(datasets) > 1) + [
            choice(name, named[name], [b for b in budgets if b.dataset == name], is_kind=False)
            for name in datasets
        ]
    return menu


def _budget(budget: Budget, sections: Sections, anchors: set[str]) -> dict[str, Any]:
    titles, scale = sections.titles, Scale(100, 1)

    def option_of(option: Option) -> dict[str, Any]:
        record, anchor = option.row.records[0], track_anchor(option.track)
        model = record["pretrained"]
        remarks = [
            ("pre-trained" if model is True else f"pre-trained: {str(model).rpartition('/')[2]}")
            if model
            else "",
            "knows the classes' names" * record.get("uses_class_names", False),
            "sees the test items" * record.get("transductive", False),
            f"{scale.number(option.at_random.mean)} with random labels" if option.at_random else "",
        ]
        mean, _, interval = scale.interval(option.score).partition(" ")
        return {
            "title": titles.of_method(record),
            "anchor": anchor if anchor in anchors else None,
            "mean": mean,
            "interval": interval,
            "remark": "; ".join(filter(None, remarks)),
        }

    dataset = spec_of(next(o for each in budget.options.values() for o in each).track.sample, "dataset")
    metric = budget.metric.replace("_", " ")
    return {
        "of": sections.choices(budget.dataset),
        "size": _size(budget),
        "title": titles.of_spec("dataset", dataset),
        "summary": titles.summary("dataset", dataset.name),
        "caption": f"{budget.labels:,} labels; {metric} on {budget.n_test:,} test items",
        "options": {
            name: [option_of(option) for option in options[:_MOST_OPTIONS]]
            for name, options in budget.options.items()
        },
    }


def _steps_to_enter(scoreboards: Sequence[Scoreboard], commands: Sequence[str]) -> list[str]:
    """Return two commands that make and install a package, then two that run and rank it."""
    name, kind, run, suite = "my-learner", "", commands[0] if commands else "", ""
    for scoreboard in scoreboards[:1]:
        entrant = "selector" if scoreboard.ranks_selectors else "head"
        name, kind, suite = f"my-{entrant}", f" --kind {entrant}", f" {shlex.quote(scoreboard.suite)}"
        run = f"dataeff run{suite} --{entrant} {name}"
    return [
        f"dataeff new-plugin {name}{kind}",
        f"pip install -e {name}",
        run,
        f"dataeff leaderboard{suite} --reference",
    ]


def _grouped(
    boards: Sequence[Board], suites: Mapping[str, Suite]
) -> list[tuple[str | None, str, list[list[Board]]]]:
    """Return each suite's name, summary and tracks, then those of none. A track goes to its first suite."""
    by_track = defaultdict(list)
    for board in boards:
        by_track[track_anchor(board.track)].append(board)
    rest = list(by_track.values())
    samples = [row.records[0] for track in rest for row in track[0].track.rows]
    groups: list[tuple[str | None, str, list[list[Board]]]] = []
    for name, suite in suites.items():
        blocks, tracks = block_filters(suite, samples), []
        for block in blocks:
            for dataset in block["dataset"]:  # in the suite's order
                wanted: Filter = {**block, "dataset": [dataset]}
                tracks += [track for track in rest if _has_a_row_of(track[0], wanted)]
                rest = [track for track in rest if track not in tracks]
        groups.append((name, suite.summary, tracks))
    return [group for group in [*groups, (None, "", rest)] if group[2]]


def _has_a_row_of(board: Board, wanted: Filter) -> bool:
    rows = (row for row in board.track.rows if not row.is_borrowed)
    return any(passes(next(iter(draws.values())), wanted) for row in rows for draws in row.finished.values())
