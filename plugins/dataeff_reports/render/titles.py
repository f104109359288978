"""Readable titles and one-line descriptions of entries, for the web page."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Protocol

import attrs

from dataeff_core import Record, Traits
from dataeff_core.analysis import NO_POOL, Row
from dataeff_core.base import Spec, literal
from dataeff_core.store import DEFAULTS, METHOD_KINDS, Kind, method_of, spec_of
from dataeff_reports.boards.entrants import head_method, head_of


class Described(Protocol):
    """An entry of the catalog."""

    @property
    def cls(self) -> type: ...

    @property
    def summary(self) -> str: ...


@attrs.frozen
class Titles:
    """What the installed plugins say of their entries, by kind and name. Any other goes by its name."""

    entries: Mapping[str, Mapping[str, Described]] = attrs.Factory(dict)
    datasets: Mapping[str, str] = attrs.Factory(dict)
    """The titles that a benchmark gives to datasets with their settings."""

    def _entry(self, kind: Kind, name: str) -> Described | None:
        return self.entries.get(kind, {}).get(name)

    def inputs_of(self, records: Iterable[Record]) -> str | None:
        """Return the kind of items of these trials' data, if their learners take only one in common."""
        entries = filter(None, (self._entry("learner", record["learner"]["name"]) for record in records))
        declared = [getattr(entry.cls, "inputs", Traits().inputs) for entry in entries]
        taken = [set(inputs) for inputs in declared if isinstance(inputs, tuple)]
        common = set.intersection(*taken) if taken else set()
        return str(common.pop()) if len(common) == 1 else None

    def title(self, kind: Kind, name: str) -> str:
        """Return the entry's own title, or else its name as its docstring spells it."""
        if not (entry := self._entry(kind, name)):
            return name
        if isinstance(title := getattr(entry.cls, "title", None), str):
            return title
        words = re.split("[ _-]", name)
        text = _as_spelt("".join(words), entry.summary) or " ".join(
            _as_spelt(w, entry.summary) or w for w in words
        )
        return text[:1].upper() + text[1:]

    def summary(self, kind: Kind, name: str) -> str:
        return entry.summary.replace("`", "") if (entry := self._entry(kind, name)) else ""

    def of_spec(self, kind: Kind, spec: Spec) -> str:
        if kind == "dataset" and (title := self.datasets.get(str(spec))):
            return title[:1].upper() + title[1:]
        settings = [
            f"{key.replace('_', ' ')}: {value if isinstance(value, str) else literal(value)}"
            for key, value in spec.params.items()
        ]
        name = " + ".join(self.title(kind, part) for part in _parts(kind, spec))
        return name + f" ({', '.join(settings)})" * bool(settings)

    def of_method(self, record: Record, *, with_encoder: bool = True) -> str:
        learner, regularizer, selector = (spec_of(record, kind) for kind in METHOD_KINDS)
        text = self.of_spec("learner", learner)
        if head := head_of(record):
            encoder = Spec(
                learner.name, {k: v for k, v in learner.params.items() if k.partition(".")[0] != "head"}
            )
            text = self.of_spec("learner", head) + f" on {self.of_spec('learner', encoder)}" * with_encoder
        text += f" + {self.of_spec('regularizer', regularizer)}" * (
            regularizer.name != DEFAULTS["regularizer"]
        )
        return text + f", labels chosen by {self.of_spec('selector', selector)}" * ("selector" in record)

    def of_rows(self, rows: Iterable[Row]) -> dict[str, str]:
        """Return a title for each label, but for the user's own names and for titles that would be alike."""
        found = {}
        for row in rows:
            label, record = row.label.removesuffix(NO_POOL), row.records[0]
            for text, with_encoder in ((method_of(record), True), (head_method(record), False)):
                if text and re.fullmatch(re.escape(text) + r"( \[.*\])?", label):
                    found[label] = self.of_method(record, with_encoder=with_encoder) + label.removeprefix(
                        text
                    )
        counts = Counter(found.values())
        return {label: title for label, title in found.items() if counts[title] == 1}

    def summaries(self, records: Iterable[Record]) -> dict[str, str]:
        """Return the description of each entry of these methods, by its title. Encoders come last."""
        named: dict[tuple[Kind, str], None] = {}
        encoders: dict[tuple[Kind, str], None] = {}
        for record in records:
            for kind in METHOD_KINDS:
                spec = spec_of(record, kind)
                if kind == "learner" and (head := head_of(record)):
                    encoders[kind, spec.name], spec = None, head
                named |= dict.fromkeys(
                    (kind, name) for name in _parts(kind, spec) if name != DEFAULTS.get(kind)
                )
        return {self.title(*entry): text for entry in named | encoders if (text := self.summary(*entry))}


def _parts(kind: Kind, spec: Spec) -> list[str]:
    return spec.name.split("+") if kind == "regularizer" else [spec.name]


def _as_spelt(word: str, text: str) -> str | None:
    """Find a word in a text, with any capitals and hyphens."""
    found = re.search(r"\b" + "[ _-]?".join(map(re.escape, word)) + r"\b", text, re.IGNORECASE)
    return found[0] if found else None
