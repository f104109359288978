"""Readable titles and the descriptions and papers of entries, for the web page."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import attrs

from dataeff_core import InputError, Record, Traits
from dataeff_core.analysis import Row
from dataeff_core.base import Spec, literal
from dataeff_core.catalog import Entry
from dataeff_core.planning import ask
from dataeff_core.store import DEFAULTS, Kind, method_of, spec_of
from dataeff_reports.boards.methods import encoder_parts, head_method, head_of, without_names
from dataeff_reports.boards.pools import NO_POOL


@attrs.frozen
class Titles:
    """What the installed plugins say of their entries, by kind and name. Any other goes by its name."""

    entries: Mapping[str, Mapping[str, Entry]] = attrs.Factory(dict)
    datasets: Mapping[str, str] = attrs.Factory(dict)
    """The titles that a benchmark gives to datasets with their settings."""

    def _entry(self, kind: Kind, name: str) -> Entry | None:
        return self.entries.get(kind, {}).get(name)

    def declared(self, kind: Kind, name: str, trait: str) -> object:
        """Return a trait as the entry's class has it, or None."""
        entry = self._entry(kind, name)
        return getattr(entry.cls, trait, None) if entry else None

    def papers(self, kind: Kind, name: str) -> list[str]:
        """Return the citations that an entry states. A subclass is another method, so it inherits none."""
        entry = self._entry(kind, name)
        stated = vars(entry.cls).get("paper") if entry else None
        texts = stated if isinstance(stated, tuple | list) else [stated]
        return [text for text in texts if text and isinstance(text, str)]

    def inputs_of(self, records: Sequence[Record]) -> set[str]:
        """Return the kinds of items that one dataset may have: those that all of its learners take.

        If that leaves several, the dataset is asked for its description, which downloads nothing.
        """
        entries = filter(None, (self._entry("learner", record["learner"]["name"]) for record in records))
        declared = [getattr(entry.cls, "inputs", Traits().inputs) for entry in entries]
        taken = [set(inputs) for inputs in declared if isinstance(inputs, tuple)]
        common = set.intersection(*taken) if taken else set()
        dataset = self._entry("dataset", records[0]["dataset"]["name"])
        if len(common) == 1 or dataset is None:
            return common
        with suppress(InputError):  # its parameters may have changed, or its files may be elsewhere
            choice = dataset.choose(spec_of(records[0], "dataset"))
            info = ask(choice, choice.traits.describe)
            if info:
                return {info.inputs}
        return common

    def title(self, kind: Kind, name: str) -> str:
        """Return the entry's own title, or else its name as its docstring spells it."""
        entry = self._entry(kind, name)
        if entry is None:
            return name
        title = vars(entry.cls).get("title")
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
        return self._with_settings(title, spec.params)

    def _with_settings(self, title: str, params: Mapping[str, Any]) -> str:
        settings = [self._setting(key, value) for key, value in params.items()]
        return f"{title} ({', '.join(settings)})" if settings else title

    def _setting(self, key: str, value: Any) -> str:
        if key == "model" and isinstance(value, str):
            return value.rpartition("/")[2]
        return f"{key.replace('_', ' ')}: {value if isinstance(value, str) else literal(value)}"

    def of_encoder(self, record: Record) -> str:
        """Return the title of a trial's encoder, in which a pre-trained model goes by its own name."""
        models = str(record["pretrained"]).split(", ")
        texts = []
        for part in map(without_names, encoder_parts(record)):
            model = part.params.get("model", self._default_model(part.name))
            if model not in models:
                texts.append(self.of_spec("learner", part))
                continue
            settings = {key: value for key, value in part.params.items() if key != "model"}
            texts.append(self._with_settings(model.rpartition("/")[2], settings))
        title = " + ".join(texts)
        return f"{title}, with names" if record.get("uses_class_names") else title

    def _default_model(self, name: str) -> object:
        entry = self._entry("learner", name)
        field = attrs.fields_dict(entry.cls).get("model") if entry else None
        return field.default if field else None

    def of_method(self, record: Record, *, with_encoder: bool = True) -> str:
        head = head_of(record)
        title = self.of_spec("learner", head or spec_of(record, "learner"))
        if head and with_encoder:
            title += f" on {self.of_encoder(record)}"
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


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def _as_spelt(word: str, text: str) -> str | None:
    """Find a word in a text, with any capitals and hyphens."""
    found = re.search(r"\b" + "[ _-]?".join(map(re.escape, word)) + r"\b", text, re.IGNORECASE)
    return found[0] if found else None
