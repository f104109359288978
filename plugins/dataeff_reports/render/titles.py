"""Readable titles and one-line descriptions of entries, for the web page."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import attrs

from dataeff_core import Record, Traits
from dataeff_core.analysis import Row
from dataeff_core.base import Spec, literal, parse
from dataeff_core.store import DEFAULTS, Kind, entry_in, method_of, spec_of
from dataeff_reports.boards.methods import encoder_of, head_method, head_name, head_of, regularizer_names
from dataeff_reports.boards.pools import NO_POOL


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
        entry = self._entry(kind, name)
        if entry is None:
            return name
        title = getattr(entry.cls, "title", None)
        if title and isinstance(title, str):
            return title
        words = re.split("[ _-]", name)
        word_by_word = " ".join(_as_spelt(word, entry.summary) or word for word in words)
        return _capitalized(_as_spelt("".join(words), entry.summary) or word_by_word)

    def summary(self, kind: Kind, name: str) -> str:
        entry = self._entry(kind, name)
        return entry.summary.replace("`", "") if entry else ""

    def of_spec(self, kind: Kind, spec: Spec) -> str:
        if kind == "dataset" and str(spec) in self.datasets:
            return _capitalized(self.datasets[str(spec)])
        names = spec.name.split("+") if kind == "regularizer" else [spec.name]
        title = " + ".join(self.title(kind, name) for name in names)
        settings = [self._setting(key, value) for key, value in spec.params.items()]
        return f"{title} ({', '.join(settings)})" if settings else title

    def _setting(self, key: str, value: Any) -> str:
        if key == "encoders" and isinstance(value, list):
            return " + ".join(self.of_spec("learner", parse(str(text))[0]) for text in value)
        if key == "model" and isinstance(value, str):
            return value.rpartition("/")[2]
        return f"{key.replace('_', ' ')}: {value if isinstance(value, str) else literal(value)}"

    def of_method(self, record: Record, *, with_encoder: bool = True) -> str:
        head = head_of(record)
        title = self.of_spec("learner", head or spec_of(record, "learner"))
        if head and with_encoder:
            title += f" on {self.of_spec('learner', encoder_of(record))}"
        if record["regularizer"]["name"] != DEFAULTS["regularizer"]:
            title += f" + {self.of_spec('regularizer', spec_of(record, 'regularizer'))}"
        if "selector" in record:
            title += f", labels chosen by {self.of_spec('selector', spec_of(record, 'selector'))}"
        return title

    def of_rows(self, rows: Iterable[Row]) -> dict[str, str]:
        """Return a title for each label, but for the user's own names and for titles that would be alike."""
        titles = {}
        for row in rows:
            label = row.label.removesuffix(NO_POOL)
            record = row.records[0]
            for method, with_encoder in ((method_of(record), True), (head_method(record), False)):
                if method and re.fullmatch(re.escape(method) + r"( \[.*\])?", label):
                    version = label.removeprefix(method)
                    titles[label] = self.of_method(record, with_encoder=with_encoder) + version
        counts = Counter(titles.values())
        return {label: title for label, title in titles.items() if counts[title] == 1}

    def summaries(self, records: Iterable[Record]) -> dict[str, str]:
        """Return the description of each entry of these methods, by its title. Encoders come last."""
        entries: list[tuple[Kind, str]] = []
        encoders: list[tuple[Kind, str]] = []
        for record in records:
            head = head_name(record)
            entries.append(("learner", head or record["learner"]["name"]))
            entries += [("regularizer", name) for name in regularizer_names(record)]
            entries.append(("selector", entry_in(record, "selector")["name"]))
            if head:
                encoders.append(("learner", record["learner"]["name"]))
        named = [
            (kind, name) for kind, name in dict.fromkeys(entries + encoders) if name != DEFAULTS.get(kind)
        ]
        return {
            self.title(kind, name): self.summary(kind, name)
            for kind, name in named
            if self.summary(kind, name)
        }


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def _as_spelt(word: str, text: str) -> str | None:
    """Find a word in a text, with any capitals and hyphens."""
    found = re.search(r"\b" + "[ _-]?".join(map(re.escape, word)) + r"\b", text, re.IGNORECASE)
    return found[0] if found else None
