"""The names of classes and tags as people spell them, and the marks that stand for no label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from dataeff_core import InputError
from dataeff_core.base import notices

NoLabel = Sequence[str | int | float] | None
LabelType = Literal["str", "int", "bool"]
# "?", and what pandas.read_csv takes for a missing value.
USUAL_MARKS = {"?", "NA", "N/A", "n/a", "#N/A", "#N/A N/A", "#NA", "<NA>", "NULL", "null", "None"}
USUAL_MARKS |= {sign + mark for sign in ("", "-") for mark in ("NaN", "nan", "1.#IND", "1.#QNAN")}


def tidy(text: str) -> str:
    """Remove stray spaces, and join accents to their letters, which macOS stores apart."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def without_zero_fraction(text: str) -> str:
    """Turn 1.0 into 1. Three zeros stay, since 1,000 and 1.000 may be thousands."""
    return re.sub(r"^(-?\d+)[.,](?!000$)0+$", r"\1", text)


def folded(name: str) -> str:
    """Return one text for all names that differ only in case or spacing. A single letter keeps its case."""
    name = tidy(unicodedata.normalize("NFKC", name))
    if len(name) == 1:
        return name
    return re.sub(r"(?<=\D)[ _](?=.)", "", name.casefold()).rstrip(".")


def spellings(sources: Mapping[str, Iterable[str]], noun: str = "class") -> dict[str, str]:
    """Return each name's spelling in the first source that has it. Two spellings there are refused."""
    settled: dict[str, str] = {}
    spelled = {"": ""}
    for where, names in sources.items():
        new: dict[str, str] = {}
        for name in sorted(set(names) - {""}):
            key = folded(name)
            if key not in settled and new.setdefault(key, name) != name:
                raise InputError(
                    f"In {where}, the names {new[key]!r} and {name!r} differ only in case or spacing. "
                    f"Spell them alike if they are one {noun}, and rename one if they are two."
                )
            spelled[name] = tidy(settled.get(key, name))
        settled |= new
    return spelled


def warn_of_misspellings(counts: Counter[str], noun: str, where: str) -> None:
    """Give a notice for each name that is one slip of the finger away from a much commoner one."""
    commonest_with_form: dict[str, str] = {}
    for name, count in counts.most_common():
        text = folded(name)
        if len(text) <= 2:
            continue
        # Two names share one of these forms if a letter was dropped, added, changed or moved.
        forms = {text, *(text[:at] + text[at + 1 :] for at in range(len(text)))}
        for other in sorted({commonest_with_form.setdefault(form, name) for form in forms}):
            if counts[other] >= 2 * count and _stem(other) != _stem(name):
                notices.warning(
                    f"In {where}, the {noun} {name!r} ({count} labelled) "
                    f"looks like a misspelling of {other!r} ({counts[other]})."
                )


def _stem(name: str) -> str:
    """Remove what differs on purpose between names such as "grade 1", "type A" and "stage II"."""
    return re.sub(r"\d+|(?<![^\W_])([^\W_]|[IVX]+)(?![^\W_])|[-+]$", "", name)
