"""Dates as people write them. They are given as plain text, and become days since 1970."""

import re
from collections.abc import Iterable

from dataeff_core import Array

_TIME = r"(,?[ t]\d\d?:\d\d.*|)"
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_TIME}")
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NAMED_MONTH = rf"{_WEEKDAY}(\d\d?[- ]{_MONTH}|{_MONTH} \d\d?),?[- ](\d\d)?\d\d"
_CLEAR_DATE = re.compile(rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|{_NAMED_MONTH}){_TIME}")


def looks_like_date(text: str) -> bool:
    return bool(_CLEAR_DATE.fullmatch(text) or _YEAR_LAST.fullmatch(text))


def needs_day_order(text: str) -> bool:
    """Return whether the date has its day and its month as numbers before the year."""
    return bool(_YEAR_LAST.fullmatch(text))


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """Return whether dates such as 25/01/2024 start with the day, or None if they leave it open."""
    dates = list(filter(None, map(_YEAR_LAST.fullmatch, texts)))
    first_is_day = any(int(date[1]) > 12 for date in dates)
    second_is_day = any(int(date[2]) > 12 for date in dates)
    return None if first_is_day == second_is_day else first_is_day


def with_year_first(text: str, dayfirst: bool | None) -> str:
    """Return a form that pandas cannot misread, or "". It swaps day and month wherever that gives a date."""
    parts = _YEAR_LAST.fullmatch(text)
    if not parts:
        return text.upper() if _CLEAR_DATE.fullmatch(text) or re.search(r"\d{4}", text) else ""
    first, second, year, time = parts.groups()
    day, month = (first, second) if dayfirst else (second, first)
    if dayfirst is None or int(month) > 12:
        return ""
    if len(year) == 2:
        year = f"19{year}" if int(year) >= 69 else f"20{year}"  # as in POSIX
    return f"{year}-{month:0>2}-{day:0>2}{time.upper()}"


def days_in(texts: Iterable[str], dayfirst: bool | None) -> Array:
    """Return the days since 1970, with NaN for a text that is no clear date."""
    import pandas as pd

    dates = pd.Series([with_year_first(text, dayfirst) for text in texts], dtype=object)
    times = pd.to_datetime(dates, format="mixed", errors="coerce", utc=True)
    days = (times - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(days=1)
    return days.to_numpy(float)
