"""Compares the output that the manual shows with what a command prints."""

import re

TIME = re.compile(r"(≤ )?[\d.]+ (s|min)\b")
DECIMAL = re.compile(r"-?\d+\.(\d+)")
TOKEN = re.compile(rf"{DECIMAL.pattern}|[^\W_]+")

# Another processor rounds differently, which can change the answer on a few test items.
POINTS_TOLERANCE = 0.5
FRACTION_TOLERANCE = 0.02


def missing_from(output, *, shown):
    """Return the first passage of `shown` that the output lacks, or None. A line of `...` parts passages.

    Words and whole numbers must be equal, and decimals close. Times, marks and the layout do not count.
    """
    printed = tokens_of(output)
    position = 0
    for passage in re.split(r"^ *\.\.\.$", shown, flags=re.MULTILINE):
        wanted = tokens_of(passage)
        starts = range(position, len(printed) - len(wanted) + 1)
        start = next((start for start in starts if all(map(agrees, wanted, printed[start:]))), None)
        if start is None:
            return passage
        position = start + len(wanted)
    return None


def tokens_of(text):
    return [token[0] for token in TOKEN.finditer(TIME.sub("", text))]


def agrees(shown, printed):
    decimals = [DECIMAL.fullmatch(shown), DECIMAL.fullmatch(printed)]
    if not all(decimals):
        return shown == printed
    is_fraction = any(len(decimal[1]) > 2 for decimal in decimals)  # percentages have at most two places
    tolerance = FRACTION_TOLERANCE if is_fraction else POINTS_TOLERANCE
    return abs(float(shown) - float(printed)) <= tolerance
