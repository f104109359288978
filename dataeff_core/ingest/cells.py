"""What the cells of a table hold: numbers as people write them, text, or nothing."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.contract.samples import Array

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


def plain_text(text: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(text)).replace("−", "-").casefold().split())


def _number(text: str, decimal: Decimal) -> float:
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
        places, values = column.factorize(use_na_sentinel=False)
        texts = ["" if _MISSING.fullmatch(text) else text for text in map(plain_text, values.tolist())]
        if column.dtype == object:
            texts = ["" if value is None else text for value, text in zip(values, texts, strict=True)]
        return cls(texts, np.array([_number(text, decimal) for text in texts], float), places)

    @property
    def is_word(self) -> Array:
        """For each row."""
        return np.asarray((np.isnan(self.numbers) & np.array(list(map(bool, self.texts)), bool))[self.places])

    def text(self, row: int) -> str:
        return str(self.texts[self.places[row]])


def decimal_mark(columns: Iterable["pd.Series[Any]"], where: str) -> Decimal:
    """The mark with which more cells are numbers."""
    votes, doubtful = 0, ""
    for column in columns:
        for text in map(plain_text, column.head(2000).unique()):
            with_point, with_comma = (np.isfinite(_number(text, mark)) for mark in (".", ","))
            votes += int(with_comma) - int(with_point)
            doubtful = text if with_point and with_comma and "," in text else doubtful
    if doubtful and not votes:
        raise InputError(f'In {where}, {doubtful} can be read in two ways. Add decimal="," or decimal=".".')
    return "," if votes > 0 else "."
