"""What the cells of a table hold: numbers and dates as people write them, text, or nothing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

from dataeff_core import Array, InputError

if TYPE_CHECKING:
    import pandas as pd

Decimal = Literal[".", ","]
_MISSING = re.compile(r"|n/?a|nan|null|<na>|nat|[?.–-]|#(n/a|div/0!|value!|ref!|num!|null!|name\?)")
_NUMBER = {
    point: re.compile(
        rf"[-+]?(\d+|[1-9]\d{{0,2}}([{others} ']\d{{3}})+|(?=[{point}]\d))([{point}]\d*)?(e[-+]?\d+)?"
    )
    for point, others in (".,", ",.")
}
_UNIT = re.compile(r"^[$€£¥] ?| ?[%$€£¥]$")
_TIME = r"(,?[ t]\d\d?:\d\d.*|)"
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_TIME}")
_PLAIN_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|(\d\d?[- ][a-z]{{3,9}}|[a-z]{{3,9}}\.? \d\d?),?[- ](\d\d)?\d\d){_TIME}"
)


def plain_text(text: object) -> str:
    """Return the text in lower case, with one form for each character and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).replace("−", "-").casefold().split())


def number_in(text: str, decimal: Decimal) -> float:
    """Return the number that a plain text spells, or NaN."""
    if not _NUMBER[decimal].fullmatch(text := _UNIT.sub("", text)):
        return np.inf if text.lstrip("+-") in ("inf", "infinity") else np.nan
    return float(re.sub("[, ']", "", text) if decimal == "." else re.sub("[. ']", "", text).replace(",", "."))


@attrs.frozen(eq=False)
class Cells:
    """A column, as its distinct `texts` ("" where missing), their `numbers`, and each row's place in them."""

    texts: list[str]
    numbers: Array
    places: Array

    @classmethod
    def of(cls, column: "pd.Series[Any]", decimal: Decimal) -> "Cells":
        places, found = column.factorize(use_na_sentinel=False)
        values = ["" if value is None else value for value in found.tolist()]
        texts = ["" if _MISSING.fullmatch(text) else text for text in map(plain_text, values)]
        marks = (decimal if isinstance(value, str) else "." for value in values)
        return cls(texts, np.array(list(map(number_in, texts, marks)), float), places)

    @property
    def is_word(self) -> Array:
        """Return whether each row holds something other than a number or a gap."""
        return np.asarray((np.isnan(self.numbers) & np.array(list(map(bool, self.texts)), bool))[self.places])

    def text(self, row: int) -> str:
        return str(self.texts[self.places[row]])

    def as_days(self, dayfirst: bool | None) -> "Cells":
        """Return these cells with their dates as numbers: days since 1970."""
        import pandas as pd

        dates = [_unambiguous(text, dayfirst) for text in self.texts]
        times = pd.to_datetime(pd.Series(dates, dtype=object), format="mixed", errors="coerce", utc=True)
        days = (times - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1)
        return attrs.evolve(self, numbers=days.to_numpy(float))


def looks_like_date(text: str) -> bool:
    return bool(_PLAIN_DATE.fullmatch(text) or _YEAR_LAST.fullmatch(text))


def _unambiguous(text: str, dayfirst: bool | None) -> str:
    """Put the year first, since pandas would swap the day and the month wherever that gives a date."""
    if not (parts := _YEAR_LAST.fullmatch(text)):
        return text.upper() if _PLAIN_DATE.fullmatch(text) else ""
    day, month = (parts[1], parts[2]) if dayfirst else (parts[2], parts[1])
    year = int(parts[3]) if len(parts[3]) == 4 else 1969 + (int(parts[3]) - 69) % 100  # as in POSIX
    return "" if dayfirst is None or int(month) > 12 else f"{year}-{month:0>2}-{day:0>2}{parts[4].upper()}"


def day_comes_first(texts: Sequence[str]) -> bool | None:
    """Return whether dates such as 25/01/2024 start with the day, or None if they leave it open."""
    dates = list(filter(None, map(_YEAR_LAST.fullmatch, texts)))
    first, second = (any(int(date[part]) > 12 for date in dates) for part in (1, 2))
    return None if first == second else first


def decimal_mark(columns: Iterable["pd.Series[Any]"], where: str) -> Decimal | None:
    """Return the mark with which more cells are numbers, or None if no number depends on it."""
    votes, doubtful = 0, [""]
    for column in columns:
        for text in map(plain_text, column.head(2000).unique()):
            with_point, with_comma = number_in(text, "."), number_in(text, ",")
            votes += int(np.isfinite(with_comma)) - int(np.isfinite(with_point))
            doubtful += [text] if with_point < with_comma or with_point > with_comma else []
    if not votes and (text := next((text for text in doubtful if "," in text), "")):
        raise InputError(f'In {where}, {text} can be read in two ways. Add decimal="," or decimal=".".')
    return "," if votes > 0 else "." if votes or doubtful[-1] else None
