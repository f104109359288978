"""Rewrites the parts of the docs that come from registry.json: the text between `<!-- name -->` markers."""

import re
from pathlib import Path

import numpy as np
from claims import verdicts
from tabulate import tabulate

import dataeff_core as dataeff
from dataeff_core.report.board_table import board_table
from dataeff_core.report.forecast import curve_of
from dataeff_core.report.powerlaw import LEAST_SIZES, Unsupported, fit_power_law
from dataeff_core.report.tables import render
from dataeff_core.report.tracks import tracks_of
from dataeff_core.reproduction import reproduction_tables

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = {"registry": ROOT / "registry.json"}
PICTURES = {"mnist-strict": "curves.png", "invariance": "invariance.png"}


def board(suite=None, **filters):
    if not dataeff.load_records(suite, **REFERENCE, **{k: v for k, v in filters.items() if k != "metric"}):
        return "Not run yet."
    return dataeff.leaderboard(suite, **REFERENCE, **filters).render("markdown")


def headline():
    """Means alone, to fit the README."""
    [found] = dataeff.leaderboard("mnist-strict", metric="accuracy", **REFERENCE).boards
    rows = [
        [
            f"`{standing.row.label}`",
            *(
                f"{100 * standing.cells[p].estimate.mean:.1f}" if p in standing.cells else "–"
                for p in found.track.points
            ),
            row[2].text,
        ]
        for standing, row in zip(found.standings, board_table(found).rows, strict=True)
    ]
    header = ["labels per class", *map(found.track.point_label, found.track.points), "repeats"]
    return tabulate(
        rows, header, "pipe", disable_numparse=True, colalign=["left"] + ["right"] * (len(header) - 1)
    )


def beside_the_paper(suite):
    """Test figures only. Cells that were not run are counted, not listed."""
    cells = [c for c in dataeff.reproduce(suite, **REFERENCE) if c.published.metric != "validation_error"]
    measured = [cell for cell in cells if cell.measured]
    count = (
        f"{len(measured)} of {len(cells)} cells are run; `dataeff reproduce {suite} --reference` lists all."
    )
    return "\n\n".join(filter(None, [render(reproduction_tables(measured), "markdown"), count]))


def backtest():
    curves = [
        curve_of(t, row) for t in tracks_of(dataeff.load_records(**REFERENCE)) if t.sizes for row in t.rows
    ]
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


def coverage():
    rows = []
    for suite in (
        "mnist-strict",
        "fashion-strict",
        "mnist-curve",
        "omniglot-challenges",
        "lake-runs",
        "hint-mnist-cpu",
        "hint-variants-cpu",
        "hint-ablations",
        "hint-cnn",
        "invariance",
    ):
        plan = dataeff.plan(suite, **REFERENCE)
        rows.append([f"`{suite}`", len(plan.trials) - len(plan.pending), len(plan.trials)])
    return tabulate(rows, ["suite", "trials in the registry", "trials in the suite"], "pipe")


PARTS = {
    "headline": headline,
    "backtest": backtest,
    "coverage": coverage,
    "verdicts": lambda: tabulate(verdicts(REFERENCE), ["paper", "claim", "verdict", "measured"], "pipe"),
    "mnist-curve": lambda: beside_the_paper("mnist-curve"),
    "hint-mnist": lambda: beside_the_paper("hint-mnist-cpu"),
    "hint-variants": lambda: beside_the_paper("hint-variants-cpu"),
    "challenge-0": lambda: board("omniglot-challenge-0", metric="challenge_0"),
    "challenge-2": lambda: board(
        protocols="one-shot(alphabets=8, characters=8, samples=16)", metric="challenge_2"
    ),
    "slow-features": lambda: board("higsfa-slow-features", learners="higsfa"),
    "mnist-strict": lambda: board("mnist-strict"),
    "fashion-strict": lambda: board("fashion-strict"),
    "lake-runs": lambda: board("lake-runs"),
    "backgrounds": lambda: board("backgrounds"),
}


def filled(text):
    return re.sub(
        r"<!-- ([\w-]+) -->\n.*?<!-- /\1 -->",
        lambda marker: f"<!-- {marker[1]} -->\n{PARTS[marker[1]]()}\n<!-- /{marker[1]} -->",
        text,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
    for suite, name in PICTURES.items():
        dataeff.plot(ROOT / "docs" / name, suite, **REFERENCE)
