"""A table on the page, in which each row opens a card with its method, its commands and its provenance."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from dataeff_core.analysis import Row
from dataeff_core.base import hash_json
from dataeff_reports.boards.methods import head_name
from dataeff_reports.boards.pools import NO_POOL
from dataeff_reports.render.anchors import slug
from dataeff_reports.render.charts import Chart
from dataeff_reports.render.marks import contributors_of
from dataeff_reports.render.page.methods import Method, methods_in
from dataeff_reports.render.table import ReportTable
from dataeff_reports.render.titles import Titles

_PROVENANCE_SHOWN = ("date", "dataeff", "python", "numpy", "torch", "device", "precision")
_ROW_MEANINGS = {
    NO_POOL: "[no pool]: the same draws without the unlabelled items. Charts draw it dotted.",
    "transductive": "Transductive: it sees the test items, without their labels.",
    "class names": "Class names: it is told what the classes are called.",
}


@attrs.frozen(kw_only=True)
class Card:
    """What one row is, how to run it again, and where its trials came from."""

    anchor: str
    title: str
    methods: list[Method]
    commands: list[str]
    facts: dict[str, list[str]]

    @classmethod
    def of(cls, row: Row, commands: list[str], table_anchor: str, titles: Titles) -> "Card":
        return cls(
            anchor=card_anchor(table_anchor, row),
            title=row.title,
            methods=methods_in(row.records, titles),
            commands=commands,
            facts=_provenance(row),
        )


def card_anchor(table_anchor: str, row: Row) -> str:
    return slug(table_anchor, "row", hash_json(row.title)[:6])


def _provenance(row: Row) -> dict[str, list[str]]:
    records = row.records
    distinct = {id(record["provenance"]): record["provenance"] for record in records}
    provenances: list[Mapping[str, Any]] = list(distinct.values())
    facts = {"trials": [f"{len(records):,}"], "contributor": contributors_of(row)}
    for key in _PROVENANCE_SHOWN:
        facts[key] = sorted({str(each[key]) for each in provenances if key in each})
    models = (record["pretrained"] for record in records)
    facts["pre-training"] = sorted({model for model in models if isinstance(model, str)})
    packages = {pair for each in provenances for pair in each["packages"].items()}
    facts["plugins"] = sorted(
        f"{package} {version or '(not installed)'}"
        for package, version in packages
        if "+" not in package  # an encoder's joined with a head's, which are also listed apart
    )
    if not head_name(records[0]):  # under a head, it describes only the encoder
        facts["learner"] = sorted({str(each["learner"]) for each in provenances if "learner" in each})
    facts["install from"] = sorted(
        {url for each in provenances for url in each.get("install_from", {}).values()}
    )
    facts["learner's source"] = sorted({str(each["sources"].get("learner")) for each in provenances})
    facts["data"] = sorted({record["identity"]["fingerprint"] for record in records})
    facts["last rerun"] = sorted(record["rerun"]["date"] for record in records if "rerun" in record)[-1:]
    return {name: values for name, values in facts.items() if values}


@attrs.frozen(kw_only=True)
class PageTable:
    """A table with the card of each row, and its charts. A table of published figures has neither."""

    table: ReportTable
    cards: Sequence[Card] = ()
    charts: Sequence[Chart] = ()
    column_meanings: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        table: ReportTable,
        cards: Sequence[Card],
        *,
        charts: Sequence[Chart] = (),
        column_meanings: Sequence[str] = (),
    ) -> "PageTable":
        """Give each row its card among these, and keep the charts that have more than one place to draw."""
        by_title = {card.title: card for card in cards}
        return cls(
            table=table,
            cards=[by_title[row.title] for row in table.methods],
            charts=[chart for chart in charts if len(chart.ticks) > 1],
            column_meanings=column_meanings,
        )

    @property
    def group_starts(self) -> list[int]:
        """The numbers of the rows at which another league begins. Sorting keeps the leagues apart."""
        rows = self.table.methods
        league_starts = [n for n in range(1, len(rows)) if rows[n].league != rows[n - 1].league]
        return [number for number in self.table.sections if number] or league_starts

    def trend(self, heading: str, remark: str) -> str:
        """Return "up" or "down" if a remark in this column is a change for the better or the worse."""
        found = re.fullmatch(r"\(([+-]\d+\.?\d*)\)", remark)
        if not found or float(found[1]) == 0:
            return ""
        return "up" if (float(found[1]) > 0) == (heading in self.table.highest_first) else "down"

    @property
    def terms(self) -> list[str]:
        """The meanings of the words in its headings and its rows' names."""
        titles = [row.title for row in self.table.methods]
        of_rows = [text for word, text in _ROW_MEANINGS.items() if any(word in title for title in titles)]
        return [*self.column_meanings, *of_rows]
