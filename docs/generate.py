"""Rewrites the text between `<!-- name -->` markers in the docs, from registry.json.

Without arguments it rewrites all pages and pictures. With the paths of some pages, it rewrites only those.
"""

import re
import sys
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import api_reference
import attrs
import headline
import hint_gains
import numpy as np
from claims import CNNS, Scores, one_shot_grid, verdicts
from tabulate import tabulate

import dataeff_core as dataeff
from dataeff_core.analysis.powerlaw import LEAST_SIZES, Unsupported, curve_of, fit_power_law
from dataeff_core.analysis.tracks import key_of, tracks_of
from dataeff_core.analysis.uncertainty import measure
from dataeff_reports.render import marks, tailoring
from dataeff_reports.render.board_table import board_table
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
)
SAID_ONCE = ("Repeats are unequal", "Test classes are unequal")
LEADERS = 3
PICTURES = {"invariance": "invariance.png"}


@cache
def records():
    return dataeff.load_records(**REFERENCE)


@cache
def trials_of(suite):
    return dataeff.plan(suite, registry=NO_RESULTS).trials


@cache
def scoreboards(suite, **options):
    return dataeff.leaderboard(suite, **REFERENCE, **options).scoreboards


def markdown(tables):
    """Without what results.md says once, for all tables."""
    return render(
        (
            attrs.evolve(
                t, legend=(), notes=[note for note in t.notes if not str(note).startswith(SAID_ONCE)]
            )
            for t in tables
        ),
        "markdown",
    )


def boards(suite, **filters):
    return markdown(map(board_table, dataeff.leaderboard(suite, **REFERENCE, **filters).boards))


def overviews(suite):
    return markdown(map(score_table, dataeff.leaderboard(suite, **REFERENCE).overviews))


def scores(suite, **options):
    return markdown(score_table(with_short_labels(board)) for board in scoreboards(suite, **options))


def standard_headline():
    """The leading heads and the baseline, without the times, and of the notes only the disclosures."""
    [board] = scoreboards("standard")
    heads = [score for score in board.scores if score.area and not score.section]
    heads = [score for score in heads if score in heads[:LEADERS] or score.entrant is board.contest.baseline]
    table = score_table(attrs.evolve(board, standings=heads))
    [table] = tailoring.with_columns(
        [table], [name for name in table.header if name not in ("time", "encoding")]
    )
    return f"{markdown_grid(table)}\n\n{escape_markdown(' '.join(marks.disclosures_of(heads)))}"


def beside_the_paper(suite, but=None):
    """Test figures only, less those of the suite `but`. Cells that were not run are only counted."""
    cells = [c for c in dataeff.reproduce(suite, **REFERENCE) if c.published.metric != "validation_error"]
    measured = [cell for cell in cells if cell.measured]
    elsewhere = [cell.published for cell in dataeff.reproduce(but, **REFERENCE)] if but else []
    shown = [cell for cell in measured if cell.published not in elsewhere]
    count = (
        f"{len(measured)} of {len(cells)} cells are run; `dataeff reproduce {suite} --reference` lists all."
    )
    return "\n\n".join(filter(None, [render(reproduction_tables(shown), "markdown"), count]))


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


def trial_key(identity):
    """Without the fingerprint, which only the data tells for some."""
    return key_of(identity | {"fingerprint": None})


def identity_of(trial):
    return trial.combination.identity() | {"point": trial.point, "seed": trial.seed, "repeat": trial.repeat}


def coverage():
    shipped = {trial_key(record["identity"]) for record in records()}
    rows = []
    for suite in SUITES:
        planned = {trial_key(identity_of(trial)) for trial in trials_of(suite)}
        rows.append([f"`{suite}`", len(planned & shipped), len(planned)])
    return tabulate(rows, ["suite", "trials in the registry", "trials in the suite"], "pipe")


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


PARTS = {
    "api": api_reference.page,
    "standard-headline": standard_headline,
    "standard": lambda: scores("standard"),
    "standard-encoders": lambda: scores("standard", by="encoder"),
    "standard-regularizers": lambda: scores("standard", by="regularizer"),
    "standard-dev": lambda: scores("standard", dev=True),
    "levers": lambda: headline.levers(*scoreboards("standard")),
    "standard-active": lambda: scores("standard-active"),
    "standard-robust": lambda: scores("standard-robust"),
    "standard-numbers": lambda: scores("standard-numbers"),
    "standard-tags": lambda: scores("standard-tags"),
    "episodes": lambda: boards("episodes"),
    "headline": lambda: headline.table(records()),
    "domains": lambda: overviews("domains"),
    "texts": lambda: overviews("texts"),
    "tables": lambda: overviews("tables"),
    "domain-curves": lambda: boards("domains", datasets=["cifar10(batches=1)", "eurosat"]),
    "pools": lambda: boards("domains-pool", protocols=headline.POOL, learners=["outline", "backbone"]),
    "choose-labels": lambda: boards("choose-labels", protocols="budget-curve(labels=[10,20,50,100])"),
    "cifar-probe": lambda: beside_the_paper("cifar-probe"),
    "letter": lambda: boards("letter", protocols=headline.POOL),
    "backtest": backtest,
    "coverage": coverage,
    "verdicts": lambda: tabulate(verdicts(records()), ["paper", "claim", "verdict", "measured"], "pipe"),
    "mnist-curve": lambda: beside_the_paper("mnist-curve"),
    "hint-mnist-1000": lambda: beside_the_paper("hint-mnist-1000"),
    "hint-mnist": lambda: beside_the_paper("hint-mnist-cpu", but="hint-mnist-1000"),
    "hint-variants-1000": lambda: beside_the_paper("hint-variants-1000"),
    "hint-variants": lambda: beside_the_paper("hint-variants-cpu"),
    "challenge-0": lambda: boards("omniglot-challenge-0", metric="challenge_0"),
    "challenges": challenges,
    "ablations": lambda: hint_gains.ablations(records()),
    "hint-summed": lambda: hint_gains.summed(records()),
    "hint-relu": lambda: hint_gains.on_relu(records()),
    "cifar-training": lambda: boards("cifar-training"),
    "eurosat-finetune": lambda: boards("eurosat-finetune"),
    "hint-cnn": lambda: boards("hint-cnn"),
    "slow-features": lambda: boards("higsfa-slow-features", learners="higsfa"),
    "mnist-strict": lambda: boards("mnist-strict"),
    "fashion-strict": lambda: boards("fashion-strict"),
    "lake-runs": lambda: boards("lake-runs"),
    "backgrounds": lambda: boards("backgrounds"),
}


def filled(text):
    return re.sub(
        r"<!-- ([\w-]+) -->\n.*?<!-- /\1 -->",
        lambda marker: f"<!-- {marker[1]} -->\n{PARTS[marker[1]]()}\n<!-- /{marker[1]} -->",
        text,
        flags=re.DOTALL,
    )


def draw_pictures():
    headline.draw(records(), ROOT / "docs" / "curves.png")
    for suite, name in PICTURES.items():
        dataeff.plot(ROOT / "docs" / name, suite, **REFERENCE)


if __name__ == "__main__":
    named_pages = [Path(argument) for argument in sys.argv[1:]]
    for page in named_pages or [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
    if not named_pages:
        draw_pictures()
