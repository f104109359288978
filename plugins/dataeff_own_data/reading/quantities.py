"""Numbers as people write them: with either decimal mark, and with a unit, a currency or as a duration."""

import math
import re
from collections.abc import Collection
from typing import Literal, NamedTuple

Decimal = Literal[".", ","]


class Quantity(NamedTuple):
    value: float
    unit: str = ""


NO_NUMBER = Quantity(math.nan)
TRUTH_VALUES = {
    **dict.fromkeys(("true", "yes", "wahr", "vrai", "verdadero", "vero"), 1.0),
    **dict.fromkeys(("false", "no", "falsch", "faux", "falso"), 0.0),
}

_MULTIPLES = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9}
_SECONDS = {"ms": 1e-3, "s sec second m:ss": 1, "m min minute": 60, "h hr hour": 3600, "d day": 86_400}
_SECONDS |= {"w wk week": 604_800, "mo month": 2_629_800, "y yr year": 31_557_600}
_SCALES: list[dict[str, float]] = [
    {name: size for names, size in scale.items() for name in names.split(" ")}
    for scale in (
        {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi mile": 1609.344},
        {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523, "lb": 453.59237},
        {"ml": 1e-3, "cl": 1e-2, "dl": 0.1, "l": 1},
        {"b byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
        _SECONDS,
        _MULTIPLES,
    )
]
"""Units that convert into each other. Of the scales that have "m", the first that fits a column counts."""

_SYMBOL = "[$€£¥₹₩₽₺₪฿]"
_CURRENCY = rf"[a-z]{{0,2}}{_SYMBOL}|usd|eur|gbp|chf|jpy|cny|inr|cad|aud|kr\.?|rs\.?"
_WORD = r"[^\W\d_]{1,12}[23]?"
_UNIT = rf"(?:[%‰°]|{_SYMBOL})?(?:{_WORD}(?:\.?[/ ]{_WORD})?)?\.?"
_GROUPING = {".": "[, '’]", ",": "[. '’]"}
"""For each decimal mark, the signs that may part the thousands."""
_DIGITS = {
    mark: rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}|\d+|(?=[{mark}]\d))(?:[{mark}]\d*)?"
    for mark, group in _GROUPING.items()
}
_AMOUNT = {
    mark: re.compile(
        rf"([-+(]?) ?({_CURRENCY})? ?([-+(]?)({digits}(?:e[-+]?\d+)?) ?((?![\d.]){_UNIT})(\)|-|)"
    )
    for mark, digits in _DIGITS.items()
}
_PLAIN = re.compile(r"-?\d+(\.\d*)?")
_CLOCK = re.compile(r"(-?)(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)? ?([ap]m)?")
_PARTS = re.compile(r"(?:\d+ ?[a-z]{1,7},? ?){2,5}|pt(?:\d+[hms]){1,3}")


def quantity_in(text: str, decimal: Decimal) -> Quantity:
    """Return the quantity that a plain text spells, such as "-$1,350", "21 kg" or "0:21:00"."""
    if decimal == "." and _PLAIN.fullmatch(text):
        return Quantity(float(text))
    if text.lstrip("+-") in ("inf", "infinity"):
        return Quantity(math.inf)
    amount = _AMOUNT[decimal].fullmatch(text)
    if not amount:
        return _duration_in(text)
    sign, currency, inner_sign, digits, unit, ending = amount.groups("")
    value = float(re.sub(_GROUPING[decimal], "", digits).replace(",", "."))
    if "-" in (sign, inner_sign, ending) or ending == ")":  # accountants write (350) and 350-
        value = -value
    if currency and unit in _MULTIPLES:
        return Quantity(value * _MULTIPLES[unit], currency)
    return Quantity(value, currency + _singular(unit))


def _duration_in(text: str) -> Quantity:
    if _PARTS.fullmatch(text):  # such as "1h 30m"
        parts = [(float(number), _singular(unit)) for number, unit in re.findall(r"(\d+) ?([a-z]+)", text)]
        last_unit = parts[-1][1]
        factors = conversions([unit for _, unit in parts], last_unit)
        return Quantity(sum(n * factors[unit] for n, unit in parts), last_unit) if factors else NO_NUMBER
    clock = _CLOCK.fullmatch(text)
    if not clock:
        return NO_NUMBER
    sign, days, first, second, third, fraction, half_of_day = clock.groups("")
    rest = float("0" + fraction.replace(",", "."))
    direction = -1 if sign else 1
    if not (third or days or half_of_day):
        return Quantity(direction * (60 * float(first) + float(second) + rest), "m:ss")
    hours = float(first)
    if half_of_day:
        hours = hours % 12 + (12 if half_of_day == "pm" else 0)
    hours += 24 * float(days or 0)
    return Quantity(direction * (3600 * hours + 60 * float(second) + float(third or 0) + rest), "s")


def _singular(unit: str) -> str:
    return re.sub(r"(?<=[a-z]{2})s\b", "", unit.rstrip("."))


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def is_multiple(unit: str) -> bool:
    """Return whether a unit may stand for thousands, millions or billions."""
    return _MULTIPLES.get(unit, 1) > 1


def conversions(units: Collection[str], into: str) -> dict[str, float]:
    """Return the factors from every unit of the scale that has all these, or {} if none has."""
    scale = next((scale for scale in _SCALES if {into, *units} <= scale.keys()), {})
    return {unit: size / scale[into] for unit, size in scale.items()}
