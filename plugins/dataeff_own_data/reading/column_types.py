"""Decides how each column of a table is read, and says so."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import unknown
from dataeff_own_data.reading.cells import Cells, decimal_marks, plain_text
from dataeff_own_data.reading.columns import (
    MOST_CATEGORIES,
    ColumnReader,
    TableReader,
    require_table_fits,
    separator_of,
)
from dataeff_own_data.reading.dates import day_comes_first, looks_like_date, needs_day_order
from dataeff_own_data.reading.quantities import Decimal, conversions
from dataeff_own_data.reading.readers import TextReader

if TYPE_CHECKING:
    import pandas as pd

ColumnType = Literal["number", "category", "date", "text", "ignore"]
_FEW = 10
"""A column with up to so many different values can always be categories."""
_MOST_UNITS, _MOST_SHOWN = 3, 20
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|[ug]u?id|idx)$|^id[\W_]|^(index|unnamed: \d+|#|)$)|[a-z](Id|ID)$")
_SERIAL_NAME = re.compile(r"(?i:(^|[\W_])(no|nr|num|number)\.?$|#$)|[a-z](No|Nr|Number)$")
# A word, or about two characters of a script without spaces: Thai to Khmer, kana and Han.
_WORD = re.compile(r"[\u0e00-\u17ff\u3040-\u9fff]{2}|(?<!\S)[^\s\d]+")


class _Verdict(NamedTuple):
    type: ColumnType
    remark: str = ""


def reader_for_table(
    frame: "pd.DataFrame",
    where: str,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    *,
    text: Sequence[str] = (),
    types: Mapping[str, ColumnType] | None = None,
    is_labelled: Array | None = None,
) -> tuple[TableReader | TextReader, str]:
    """Return the reader that suits these rows, and a text that tells the user how it reads each column.

    With `text`, those columns are texts, and all that `types` does not name are left out.
    """
    require_table_fits(where, *frame.shape)
    if len({plain_text(name) for name in frame}) < frame.shape[1]:
        raise InputError(f"Two columns of {where} have the same name. Rename one.")
    names = {str(name): name for name in sorted(frame, key=plain_text)}
    given = _given_types(types or {}, names)
    if text:
        texts = _given_types(dict.fromkeys(text, "text"), names)
        given = {name: texts.get(name) or given.get(name, "ignore") for name in names}
        if all(column_type == "ignore" for name, column_type in given.items() if name not in texts):
            return TextReader(tuple(texts)), _summary(where, {name: _Verdict(given[name]) for name in names})
    table = {name: Cells.of(frame[heading]) for name, heading in names.items()}
    if dayfirst is None:
        dated = [cells for name, cells in table.items() if given.get(name, "date") == "date"]
        dayfirst = day_comes_first(cell for cells in dated for cell in cells.texts)

    verdicts = {}
    for name, cells in table.items():
        if name in given:
            verdicts[name] = _Verdict(given[name])
        elif is_labelled is not None and _comes_with_the_label(cells, is_labelled):
            verdicts[name] = _Verdict("ignore", "is filled only where the label is")
        else:
            verdicts[name] = _judge(name, cells, decimal, dayfirst)
    varying = [n for n in table if verdicts[n].type != "ignore" and len(set(table[n].texts)) > 1]
    if len(varying) == 1:
        [name] = varying
        are_phrases = verdicts[name].type == "category" and _has_many_phrases(table[name])
        if verdicts[name].type == "text" or (are_phrases and name not in given):
            constant = [other for other in table if verdicts[other].type != "ignore"]
            verdicts |= dict.fromkeys(constant, _Verdict("ignore", "never varies"))
            verdicts[name] = _Verdict("text")
            return TextReader((name,)), _summary(where, verdicts)

    numeric = {name: table[name] for name in table if verdicts[name].type == "number"}
    marks = {} if decimal else decimal_marks(numeric, where, separator_of(frame))
    columns = []
    for name, cells in table.items():
        if verdicts[name].type == "date" and dayfirst is None:
            _require_clear_dates(name, cells, where)
        if verdicts[name].type != "ignore":
            columns.append(_column_reader(name, cells, verdicts[name].type, decimal or marks.get(name)))
    if not columns:
        raise InputError(f"{where} has no column to learn from. {_summary(where, verdicts)}")
    width = sum(column.width for column in columns)
    require_table_fits(f"With a column for each category, {where}", len(frame), width)
    return TableReader(tuple(columns), decimal, dayfirst), _summary(where, verdicts)


def _given_types(types: Mapping[str, ColumnType], table: Collection[str]) -> dict[str, ColumnType]:
    """Return the user's types under the table's own spelling of the columns."""
    spelled = {plain_text(name): name for name in table}
    for name, column_type in types.items():
        if plain_text(name) not in spelled:
            raise unknown("column", str(name), table)
        if column_type not in get_args(ColumnType):
            raise unknown("type of a column:", str(column_type), get_args(ColumnType))
    return {spelled[plain_text(name)]: column_type for name, column_type in types.items()}


def _comes_with_the_label(cells: Cells, is_labelled: Array) -> bool:
    """Return whether whoever labels also fills this column, so that no prediction could use it."""
    if not is_labelled.any() or np.sum(~is_labelled) < 3:
        return False
    return not cells.is_filled[~is_labelled].any() and cells.is_filled[is_labelled].mean() > 0.9


def _judge(name: str, cells: Cells, decimal: Decimal | None, dayfirst: bool | None) -> _Verdict:
    """Choose a type. Among many numbers or dates, a few other cells are mistakes, which the reader names."""
    texts = set(cells.texts) - {""}
    if not texts:
        return _Verdict("ignore", "is empty")
    is_varied = len(texts) > _FEW

    def fits(of_values: list[bool]) -> bool:
        share = cells.by_row(of_values)[cells.is_filled].mean()
        return bool(share == 1 or (is_varied and share > 0.5))

    is_order_open = dayfirst is None and any(map(needs_day_order, texts))
    if fits(list(map(looks_like_date, cells.texts))) and (is_varied or not is_order_open):
        return _Verdict("date")
    quantities = cells.quantities(decimal or cells.own_mark)
    values = np.array([quantity.value for quantity in quantities])
    units = Counter(quantity.unit for quantity in quantities if quantity.unit)
    has_one_scale = len(units) < 2 or bool(conversions(units, min(units)))
    mixes_units = is_varied and len(units) <= _MOST_UNITS and not any(" " in unit for unit in units)
    if fits((~np.isnan(values)).tolist()) and (has_one_scale or mixes_units):
        if units:
            return _Verdict("number", f"in {units.most_common(1)[0][0]}")
        return _judge_numbers(name, cells.by_row(values)[cells.is_filled])
    return _judge_words(texts, n_filled=int(cells.is_filled.sum()))


def _judge_numbers(name: str, numbers: Array) -> _Verdict:
    """Tell identifiers from measurements. A name counts only if the values bear it out."""
    if not np.all(np.isfinite(numbers) & (numbers == np.rint(numbers))):
        return _Verdict("number")
    n_distinct = len(np.unique(numbers))
    counts_rows = n_distinct == len(numbers) >= _FEW and np.ptp(numbers) < 1.2 * len(numbers)
    is_named_id = bool(_ID_NAME.search(name))
    if counts_rows or (is_named_id and n_distinct > 0.9 * len(numbers)):
        return _Verdict("ignore", "looks like an identifier")
    if _SERIAL_NAME.search(name) and looks_serial(numbers):
        return _Verdict("ignore", "looks like a serial number")
    return _Verdict("category" if is_named_id else "number")


def looks_serial(numbers: Array) -> bool:
    """Return whether these are different whole numbers that rise, or that chance would have repeated."""
    count = len(numbers)
    if count < _FEW or len(np.unique(numbers)) < count or np.any(numbers != np.rint(numbers)):
        return False
    expected_repeats = count * (count - 1) / 2 / (np.ptp(numbers) + 1)
    return bool(expected_repeats > 3 or np.all(np.diff(numbers) > 0))


def _judge_words(texts: set[str], n_filled: int) -> _Verdict:
    n_words = _usual_length(texts)
    never_repeats = len(texts) == n_filled > 1
    is_varied = len(texts) > _FEW
    mostly_differs = is_varied and len(texts) > 0.75 * n_filled
    if (n_words >= 2 and (never_repeats or mostly_differs)) or (n_words >= 4 and is_varied):
        return _Verdict("text")
    if mostly_differs:
        n_codes = sum(bool(re.search(r"[\d@/_]", text)) for text in texts)
        return (
            _Verdict("ignore", "looks like an identifier") if 2 * n_codes > len(texts) else _Verdict("text")
        )
    if len(texts) > MOST_CATEGORIES:
        if n_words >= 2:
            return _Verdict("text")
        return _Verdict("category", f"the {MOST_CATEGORIES} commonest of {len(texts):,} values")
    return _Verdict("category")


def _usual_length(texts: set[str]) -> float:
    """Return the median number of words."""
    sample = sorted(texts)[:: 1 + len(texts) // 1000]
    return statistics.median(len(_WORD.findall(text[:200])) for text in sample)


def _has_many_phrases(cells: Cells) -> bool:
    texts = set(cells.texts) - {""}
    return len(texts) > _FEW and _usual_length(texts) >= 2


def _require_clear_dates(name: str, cells: Cells, where: str) -> None:
    for text in filter(needs_day_order, cells.texts):
        raise InputError(
            f"In {where}, the date {text} in the column {name!r} can be read in two ways. "
            f'Add dayfirst=True or dayfirst=False, or leave it out by types={{"{name}": "ignore"}}.'
        )


def _column_reader(name: str, cells: Cells, column_type: ColumnType, mark: Decimal | None) -> ColumnReader:
    has_gaps = not cells.is_filled.all()
    if column_type == "text":
        return ColumnReader(name, is_text=True)
    if column_type == "date":
        return ColumnReader(name, has_gaps=has_gaps, is_date=True)
    if column_type == "category":
        return ColumnReader(name, _categories(cells))
    counts = Counter(quantity.unit for quantity in cells.quantities(mark) if quantity.unit)
    units = {}
    if counts:
        usual = max(sorted(counts), key=counts.__getitem__)
        units = {"": 1.0, usual: 1.0} | conversions(counts, usual)
    return ColumnReader(name, has_gaps=has_gaps, decimal=mark, units=units)


def _categories(cells: Cells) -> tuple[str, ...]:
    counts: Counter[str] = Counter()
    for text, count in zip(cells.texts, np.bincount(cells.places).tolist(), strict=True):
        counts[text] += count
    commonest = sorted(counts.keys() - {""}, key=lambda text: (-counts[text], text))[:MOST_CATEGORIES]
    return tuple(sorted(commonest))


def _summary(where: str, verdicts: Mapping[str, _Verdict]) -> str:
    by_type = defaultdict(list)
    for name, (column_type, remark) in verdicts.items():
        by_type[column_type].append(f"{name!r} ({remark})" if remark else repr(name))
    lines = [f"The columns of {where} are read as follows; types= overrules that."]
    for column_type in filter(by_type.__contains__, get_args(ColumnType)):
        names = by_type[column_type]
        if len(names) > _MOST_SHOWN and column_type == "number":
            names = [*names[:_MOST_SHOWN], f"and the other {len(names) - _MOST_SHOWN:,}"]
        lines.append(f"  {column_type}: {', '.join(names)}")
    return "\n".join(lines)
