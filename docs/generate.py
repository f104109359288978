"""Rewrites the text between `<!-- name -->` markers in the docs, from registry.json.

Without arguments it rewrites all pages and pictures. With the paths of some pages, it rewrites only those.
"""

import re
import sys
import tempfile
from collections import defaultdict
from functools import cache
from itertools import product
from pathlib import Path

import attrs
import hint_gains
import levers
import numpy as np
import published
from claims import CNNS, Scores, one_shot_grid, verdicts
from tabulate import tabulate

import dataeff_core as dataeff
from dataeff_core.analysis import spec_of
from dataeff_core.analysis.powerlaw import LEAST_SIZES, Unsupported, curve_of, fit_power_law
from dataeff_core.analysis.tracks import tracks_of
from dataeff_core.analysis.uncertainty import measure
from dataeff_reports.render import marks, tailoring
from dataeff_reports.render.reproduction import reproduction_tables
from dataeff_reports.render.scale import PERCENT
from dataeff_reports.render.score_table import score_table
from dataeff_reports.render.short_labels import with_short_labels
from dataeff_reports.render.tables import escape_markdown, markdown_grid, render

ROOT = Path(__file__).resolve().parents[1]
_SCRATCH = tempfile.TemporaryDirectory()
NO_RESULTS = Path(_SCRATCH.name, "empty.json")
NO_RESULTS.touch()
REFERENCE = {"registry": NO_RESULTS, "reference": True}
SUITES = (
    *("mnist-strict", "fashion-strict", "backgrounds", "lake-runs", "hint-cnn"),
    *("mnist-curve", "higsfa-slow-features", "omniglot-challenges", "omniglot-challenge-0"),
    *("hint-mnist-1000", "hint-mnist-cpu", "hint-variants-cpu", "hint-ablations", "invariance"),
    "hint-variants-1000",
    *("hint-summed-1000", "hint-summed", "hint-relu", "cifar-training", "eurosat-finetune"),
    *("domains", "mnist-pool", "domains-pool", "choose-labels", "cifar-probe", "letter"),
    *("standard-reference", "episodes", "texts", "tables", "banking77"),
    *("standard-numbers-reference", "standard-tags-reference"),
)
"""The suites whose trials make up the reference results."""
LEADERS = 3


@cache
def records():
    return dataeff.load_records(**REFERENCE)


@cache
def scoreboards(suite, **options):
    return dataeff.leaderboard(suite, **REFERENCE, **options).scoreboards


def markdown(table):
    """Return a table with its caption and notes. The page's own heading takes the place of its title."""
    _, _, below_title = render([table], "markdown").partition("\n\n")
    return below_title


def scores(suite, **options):
    tables = (score_table(with_short_labels(board)) for board in scoreboards(suite, **options))
    return "\n\n".join(map(markdown, tables))


@cache
def reproduced(suite):
    return dataeff.reproduce(suite, **REFERENCE)


def lever_gains():
    return levers.gains(*scoreboards("standard"), *scoreboards("standard-active"))


def standard_headline():
    """The leading heads and the baseline, without the times, and of the notes only the disclosures."""
    [board] = scoreboards("standard")
    heads = [score for score in board.scores if score.area and not score.section]
    heads = [score for score in heads if score in heads[:LEADERS] or score.entrant is board.contest.baseline]
    table = score_table(attrs.evolve(board, standings=heads))
    [table] = tailoring.with_columns(
        [table], [name for name in table.header if name not in ("time", "encoding")]
    )
    disclosures = "\n".join(f"- {escape_markdown(text)}" for text in marks.disclosures_of(heads))
    return f"{markdown_grid(table)}\n\n{disclosures}"


def beside_the_paper(suite):
    """Return a suite's measured test figures beside the published ones."""
    cells = [cell for cell in reproduced(suite) if cell.published.metric != "validation_error"]
    return "\n\n".join(map(markdown, reproduction_tables([cell for cell in cells if cell.measured])))


def backtest():
    curves = [curve_of(t, row) for t in tracks_of(records()) if t.sizes for row in t.rows]
    rows = []
    for hidden in (1, 2, 3):
        errors, covered, declined = [], [], 0
        for sizes, means, spreads in (curve for curve in curves if len(curve[0]) - hidden >= LEAST_SIZES):
            try:
                found = fit_power_law(sizes[:-hidden], means[:-hidden], spreads[:-hidden]).accuracy_at(
                    sizes[-1]
                )
                errors.append(100 * abs(found.value - means[-1]))
                covered.append(found.low <= means[-1] <= found.high)
            except Unsupported:
                declined += 1
        summary = [f"{statistic(errors):.2f}" for statistic in (np.median, np.max)] if errors else ["–"] * 2
        rows.append([hidden, len(errors), declined, *summary, f"{sum(covered)} of {len(covered)}"])
    header = [
        "sizes hidden",
        "forecasts",
        "declined",
        "median error (points)",
        "largest",
        "inside the interval",
    ]
    return tabulate(rows, header, "pipe", disable_numparse=True)


def challenges():
    scores = Scores(records(), "omniglot", "one-shot")
    columns = list(product(range(3), (4, 16)))
    rows = [
        [
            learner,
            *(
                PERCENT.interval(
                    measure(scores.of(learner, one_shot_grid(samples=[k])), f"challenge_{n}").on_this_test_set
                )
                for n, k in columns
            ),
        ]
        for learner in ("higsfa", *CNNS, "nearest-neighbour")
    ]
    header = ["learner", *(f"challenge {n}, {k} samples" for n, k in columns)]
    return tabulate(rows, header, "pipe", colalign=["left"] + ["right"] * len(columns))


def numbers_by_size():
    """Return the score and the coverage of some rows of standard-numbers at each size."""
    values = defaultdict(list)
    for record in records():
        protocol, learner = record["protocol"], record["learner"]
        is_scored = record["summary"].get("target") == "number" and not protocol["params"].get("dev")
        has_usual_encoder = learner["name"] != "columns" and "e5" not in learner["params"].get("model", "")
        if is_scored and has_usual_encoder:
            row = learner["params"]["head"], str(spec_of(record, "selector"))
            for metric, value in record["metrics"].items():
                values[row, metric, record["point"]["labels"]].append(value)
    sizes = (8, 16, 32, 64, 128)
    shown = {
        "ridge": ("ridge", "random"),
        "blend": ("blend", "random"),
        "blend @ herding": ("blend", "herding"),
        "blend @ variance-reduction": ("blend", "variance-reduction"),
    }
    rows = [
        [title, label, *(f"{100 * np.mean(values[row, metric, size]):.1f}" for size in sizes)]
        for metric, title in (("bounded_r2", "bounded R² (%)"), ("coverage", "coverage (%)"))
        for label, row in shown.items()
    ]
    header = ["metric", "method", *(f"{size} labels" for size in sizes)]
    return tabulate(
        rows, header, "pipe", disable_numparse=True, colalign=["left"] * 2 + ["right"] * len(sizes)
    )


def tags_at_100():
    """Return the metrics of the main rows of standard-tags on NLU++ banking, with 100 labelled items."""
    e5 = 'model="intfloat/e5-small-v2"'
    shown = {
        "mteb-knn": 'sentences(head="mteb-knn")',
        "tag-logistic": 'sentences(head="tag-logistic")',
        "tag-kernel": 'sentences(head="tag-kernel")',
        "tag-kernel, names": 'sentences(head="tag-kernel", names=True)',
        "tag-kernel on e5-small-v2, names": f'sentences(head="tag-kernel", {e5}, names=True)',
    }
    metrics = {
        "micro F1 (%)": "micro_f1",
        "macro F1 (%)": "macro_f1",
        "mean average precision (%)": "mean_average_precision",
    }
    trials = defaultdict(list)
    for record in records():
        if record["dataset"]["name"] == "nlupp-banking" and record["point"] == {"labels": 100}:
            trials[str(spec_of(record, "learner"))].append(record["metrics"])

    def mean(learner, metric):
        return f"{100 * np.mean([trial[metric] for trial in trials[learner]]):.1f}"

    rows = [[label, *(mean(learner, name) for name in metrics.values())] for label, learner in shown.items()]
    return tabulate(
        rows,
        ["method", *metrics],
        "pipe",
        disable_numparse=True,
        colalign=["left"] + ["right"] * len(metrics),
    )


PARTS = {
    "levers": lambda: levers.as_picture_link(lever_gains()),
    "standard-headline": standard_headline,
    "papers": lambda: published.papers(reproduced("mnist-curve"), reproduced("hint-mnist-1000")),
    "standard": lambda: scores("standard"),
    "standard-active": lambda: scores("standard-active"),
    "standard-robust": lambda: scores("standard-robust"),
    "standard-numbers": lambda: scores("standard-numbers"),
    "numbers-by-size": numbers_by_size,
    "standard-tags": lambda: scores("standard-tags"),
    "tags-at-100": tags_at_100,
    "published-checks": lambda: published.checks(records()),
    "backtest": backtest,
    "verdicts": lambda: tabulate(verdicts(records()), ["paper", "claim", "verdict", "measured"], "pipe"),
    "mnist-curve": lambda: beside_the_paper("mnist-curve"),
    "challenges": challenges,
    "hint-mnist-1000": lambda: beside_the_paper("hint-mnist-1000"),
    "ablations": lambda: hint_gains.ablations(records()),
    "hint-summed": lambda: hint_gains.summed(records()),
    "hint-relu": lambda: hint_gains.on_relu(records()),
}


def filled(text):
    return re.sub(
        r"<!-- ([\w-]+) -->\n.*?<!-- /\1 -->",
        lambda marker: f"<!-- {marker[1]} -->\n{PARTS[marker[1]]()}\n<!-- /{marker[1]} -->",
        text,
        flags=re.DOTALL,
    )


def draw_pictures():
    levers.draw(lever_gains(), ROOT / levers.PICTURE)
    dataeff.plot(ROOT / "docs" / "invariance.png", "invariance", **REFERENCE)


if __name__ == "__main__":
    named_pages = [Path(argument) for argument in sys.argv[1:]]
    for page in named_pages or [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
    if not named_pages:
        draw_pictures()
