"""What the page says of each entry of a method: a sentence, and where it was published."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, urlencode

import attrs

from dataeff_core import Record
from dataeff_core.store import DEFAULTS, Kind, entry_in
from dataeff_reports.boards.methods import encoder_parts, head_name, regularizer_names
from dataeff_reports.render.anchors import distinct_slug, slug
from dataeff_reports.render.titles import Titles

ROLES = ("head", "encoder", "learner", "regularizer", "selector")


@attrs.frozen
class Paper:
    """A citation. It has no `url` where it names no publication, as in "dataeff's own"."""

    text: str
    url: str = ""

    @classmethod
    def of(cls, text: str) -> "Paper":
        """Link to the identifier or address in a citation, or else to a search for it if it has a year."""
        arxiv = re.search(r"arXiv:(\d{4}\.\d{4,5})", text)
        if arxiv:
            return cls(text, f"https://arxiv.org/abs/{arxiv[1]}")
        doi = re.search(r"doi:(10\.\S*[^\s.,;])", text, re.IGNORECASE)
        if doi:
            return cls(text, f"https://doi.org/{quote(doi[1])}")
        address = re.search(r"https://\S*[^\s.,;]", text)
        if address:
            return cls(text, address[0])
        if re.search(r"\b\d{4}\b", text):
            return cls(text, "https://scholar.google.com/scholar?" + urlencode({"q": text}))
        return cls(text)


@attrs.frozen(kw_only=True)
class Method:
    """One entry, as the page describes it. One whose plugin is not installed has only its name."""

    anchor: str
    role: str
    name: str
    title: str
    sentence: str
    papers: list[Paper]


def methods_in(records: Iterable[Record], titles: Titles) -> list[Method]:
    """Return the entries that make up the methods of these trials, in the order of `ROLES`."""
    samples = {(record["learner"]["name"], head_name(record)): record for record in records}
    entries = dict.fromkeys(entry for record in samples.values() for entry in _entries(record))
    methods = [
        Method(
            anchor=slug(role, distinct_slug(name)),
            role=role,
            name=name,
            title=titles.title(kind, name),
            sentence=titles.summary(kind, name),
            papers=list(map(Paper.of, titles.papers(kind, name))),
        )
        for role, kind, name in entries
        if name != DEFAULTS.get(kind)
    ]
    return sorted(methods, key=lambda method: ROLES.index(method.role))


def _entries(record: Record) -> Iterator[tuple[str, Kind, str]]:
    """Yield the role, the kind and the name of each entry of a trial's method."""
    head = head_name(record)
    if head:
        yield "head", "learner", head
        yield "encoder", "learner", record["learner"]["name"]
        for part in encoder_parts(record):
            yield "encoder", "learner", part.name
    else:
        yield "learner", "learner", record["learner"]["name"]
    for name in regularizer_names(record):
        yield "regularizer", "regularizer", name
    yield "selector", "selector", entry_in(record, "selector")["name"]


def by_role(methods: Iterable[Method]) -> dict[str, list[Method]]:
    """Return each method once, sorted by title under its role."""
    distinct = {method.anchor: method for method in methods}
    in_order = sorted(distinct.values(), key=lambda method: method.title.lower())
    groups = {role: [method for method in in_order if method.role == role] for role in ROLES}
    return {role: group for role, group in groups.items() if group}
