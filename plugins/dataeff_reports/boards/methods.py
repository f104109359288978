"""The parts of a row's method, and the row that a typed method, `learner+regularizer@selector`, means."""

import re
from collections.abc import Callable, Mapping, Sequence

import attrs

from dataeff_core import InputError, Record
from dataeff_core.analysis import Row, key_of
from dataeff_core.base import Spec, parse, split_outside_brackets, unknown
from dataeff_core.store import DEFAULTS, METHOD_KINDS, Kind, entry_in, identity_in, method_text, spec_of
from dataeff_reports.boards.pools import NO_POOL
from dataeff_reports.records.filters import Filter, passes, read_filter, single_names


def head_name(record: Record) -> str | None:
    """Return the name of the head of the trial's learner, or None if it has no head."""
    name = record["learner"]["params"].get("head")
    return name if isinstance(name, str) else None


def head_of(record: Record) -> Spec | None:
    """Return the head of the trial's learner, with the parameters that were set."""
    name = head_name(record)
    return Spec(name, spec_of(record, "learner").inner("head")) if name else None


def encoder_of(record: Record) -> Spec:
    """Return the trial's learner without its head."""
    learner = spec_of(record, "learner")
    return Spec(learner.name, {key: value for key, value in learner.params.items() if not _is_of_head(key)})


def encoder_parts(record: Record) -> list[Spec]:
    """Return the encoders that the trial's learner joins, or else its one encoder."""
    encoder = encoder_of(record)
    if encoder.params.keys() == {"encoders"} and isinstance(encoder.params["encoders"], list):
        return [parse(str(text))[0] for text in encoder.params["encoders"]]
    return [encoder]


def without_names(encoder: Spec) -> Spec:
    return Spec(encoder.name, {key: value for key, value in encoder.params.items() if key != "names"})


def _is_of_head(parameter: str) -> bool:
    return parameter.partition(".")[0] == "head"


def head_method(record: Record) -> str:
    """Return the trial's method with its head in place of its learner, or nothing if it has no head."""
    head = head_of(record)
    if head is None:
        return ""
    return method_text(str(head), str(spec_of(record, "regularizer")), str(spec_of(record, "selector")))


def regularizer_names(record: Record) -> list[str]:
    return record["regularizer"]["name"].split("+")


def entry_names(record: Record) -> set[str]:
    """Return the names of the trial's learner, head, regularizers and selector."""
    names = {record["learner"]["name"], head_name(record), entry_in(record, "selector")["name"]}
    return {*filter(None, names), *regularizer_names(record)}


def sweep_key(record: Record) -> bytes:
    """Return a key that is the same for methods that differ only in their parameters."""
    return key_of([identity_in(record, kind) | {"params": {}} for kind in METHOD_KINDS])


def grid_key(record: Record) -> bytes:
    """Return a key that the settings of one method share. Another head or encoder makes another method."""
    encoders = record["learner"]["params"].get("encoders")
    return sweep_key(record) + key_of([head_name(record), record["pretrained"], encoders])


@attrs.frozen
class TypedMethod:
    """A method as someone typed it. It may leave out parameters, and may name a head without its encoder."""

    text: str
    wanted: Filter
    is_head: bool = False

    @classmethod
    def read(
        cls,
        records: Sequence[Record],
        text: str,
        regularizers: Sequence[str] = (),
        selectors: Sequence[str] = (),
        *,
        heads_first: bool = False,
    ) -> "TypedMethod":
        """Parse a method. `regularizers` and `selectors` apply where the text names none.

        A name that is both a learner's and a head's means the learner, unless `heads_first`.
        """
        learners = single_names(records, "learner")
        heads = set(filter(None, map(head_name, records)))
        learner = re.sub(r" \[[^][()]*\]$", "", text)  # a row's label may end in its package and revision
        if learner not in learners | heads:
            regularized, *selector = split_outside_brackets(learner, "@")
            learner, *parts = split_outside_brackets(regularized, "+")
            selectors = selector or selectors
            regularizers = ["+".join(parts)] if parts else regularizers
        wanted = {kind: [Spec(name)] for kind, name in DEFAULTS.items()}
        wanted |= read_filter(records, {"regularizer": regularizers, "selector": selectors})
        specs = parse(learner, learners | heads)
        name = specs[0].name
        if name in heads and (heads_first or name not in learners):
            wanted["learner"] = [
                Spec(encoder).holding("head", head) for encoder in learners for head in specs
            ]
            return cls(text, wanted, is_head=True)
        if name not in learners:
            raise unknown("learner or head in the results:", name, learners | heads)
        return cls(text, wanted | read_filter(records, {"learner": [learner]}))

    @classmethod
    def of_selector(cls, records: Sequence[Record], text: str) -> "TypedMethod":
        """Parse a selector, which stands for any method that has it."""
        return cls(text, read_filter(records, {"selector": [text]}))

    def matches(self, record: Record) -> bool:
        return passes(record, self.wanted)

    def choose(self, matching: Mapping[Row, Record], where: str) -> Row:
        """Return the row that is meant, of those that match. Each comes with one of its trials.

        That is the newest revision of the one that sets no further parameters.
        """
        rows = list(matching)
        preferences: list[Callable[[Row], bool]] = [
            lambda row: row.label == self.text,
            lambda row: not self._untyped(matching[row], "selector"),
            lambda row: not self._untyped(matching[row], "regularizer"),
            lambda row: all(map(_is_of_head, self._untyped(matching[row], "learner"))),
            lambda row: not any("." in key for key in self._untyped(matching[row], "learner")),
            lambda row: not self._untyped(matching[row], "learner"),
            lambda row: row.is_borrowed == self.text.endswith(NO_POOL.lstrip()),
        ]
        for is_preferred in preferences:
            rows = list(filter(is_preferred, rows)) or rows
        rows = [row for row in rows if not any(is_newer(matching[other], matching[row]) for other in rows)]
        if len(rows) > 1:
            labels = "; ".join(row.label for row in rows)
            raise InputError(f"In {where}, {self.text!r} could be any of: {labels}. Give one in full.")
        return rows[0]

    def _untyped(self, record: Record, kind: Kind) -> set[str]:
        """Return the parameters that the trial sets and the text does not."""
        typed = {key for spec in self.wanted.get(kind, ()) for key in spec.params}
        return identity_in(record, kind)["params"].keys() - typed

    def __str__(self) -> str:
        return self.text


def is_newer(record: Record, other: Record) -> bool:
    """Return whether a trial ran the same method as another, in a later revision."""

    def method(trial: Record) -> list[object]:
        entries = [identity_in(trial, kind) for kind in METHOD_KINDS]
        return [(e["name"], e["params"], e.get("source"), e["package"].partition("+")[0]) for e in entries]

    def revisions(trial: Record) -> list[list[tuple[float, str]]]:
        return [revision_order(identity_in(trial, kind)["revision"]) for kind in METHOD_KINDS]

    return method(record) == method(other) and revisions(record) > revisions(other)


def revision_order(revision: float | str) -> list[tuple[float, str]]:
    """Return a revision's sort key. Text such as "1.10" or "1+2" sorts by its numbers in turn."""
    if not isinstance(revision, str):
        return [(revision, "")]
    parts = re.findall(r"\d+|[^\d.+]+", revision)
    return [(float(part), "") if part.isdecimal() else (0, part) for part in parts]
