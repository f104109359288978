"""The site's page of reference results: the tables of each suite that registry.json holds."""

from generate import REFERENCE, SUITES

import dataeff_core as dataeff
from dataeff_core.catalog import Catalog
from dataeff_reports.render.reproduction import reproduction_tables
from dataeff_reports.render.tables import escape_markdown, render

INTRODUCTION = """\
# Reference results

These tables come from `registry.json`, which ships with dataeff. The trials ran on two cores of an AMD EPYC
or an Intel Xeon, and some on an NVIDIA H100. [Read leaderboards](leaderboards.md) explains the columns.

The benchmarks for [classes](standard.md), [numbers](numbers.md) and [tags](tags.md) have their own pages.
[Further experiments](experiments.md) and [Two papers, reproduced](reproduction.md) say what the tables below
show.

A few suites are not complete. In a clone, `dataeff run SUITE --registry registry.json` goes on where the
registry ends.\
"""
BESIDE_THE_PAPER = ("hint-mnist-cpu", "hint-variants-cpu", "hint-variants-1000")
ON_OTHER_PAGES = (
    *("mnist-curve", "omniglot-challenges", "invariance", "cifar-probe"),
    *("hint-mnist-1000", "hint-ablations", "hint-summed-1000", "hint-summed", "hint-relu"),
)


def page():
    sections = [INTRODUCTION]
    suites = Catalog().suites
    for name in SUITES:
        if name in ON_OTHER_PAGES or suites[name].benchmark:
            continue
        if name in BESIDE_THE_PAPER:
            command, tables = "reproduce", _beside_the_paper(name)
        else:
            command, tables = "leaderboard", dataeff.leaderboard(name, **REFERENCE).render("markdown")
        sections += [
            f"## `{name}`",
            escape_markdown(suites[name].summary),
            f"```shell\ndataeff {command} {name} --reference\n```",
            tables,
        ]
    return "\n\n".join(sections)


def _beside_the_paper(suite):
    cells = [cell for cell in dataeff.reproduce(suite, **REFERENCE) if cell.measured]
    return render(reproduction_tables(cells), "markdown")
