"""Each method's colour, marker and dashes."""

from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from dataeff_core.render.charts import Chart, Series

# Okabe and Ito's palette, which colour-blind readers can tell apart. Grey stands in for its black, to show
# on dark pages, and its yellow is darkened, to show on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8A8A8A", "#B8A900")
MARKERS = "osD^vPX"  # seven against eight colours, so 56 learners each have a pair of their own


def style_numbers(charts: Sequence[Chart]) -> dict[str, int]:
    """A number for each method, so that it looks the same in every chart, and unlike those beside it."""
    numbers: dict[str, int] = {}
    groups = [{series.method for series in chart.series} for chart in charts]
    for method in dict.fromkeys(method for group in groups for method in sorted(group)):
        beside = [numbers[other] for group in groups if method in group for other in group & numbers.keys()]
        colours, markers = (Counter(number % len(kind) for number in beside) for kind in (COLOURS, MARKERS))
        free = set(range(len(COLOURS) * len(MARKERS) + len(numbers))) - set(numbers.values())
        numbers[method] = min(
            free,
            key=lambda n: (
                n // (len(COLOURS) * len(MARKERS)),
                colours[n % len(COLOURS)],
                markers[n % len(MARKERS)],
                n,
            ),
        )
    return numbers


@attrs.frozen
class Look:
    """In Matplotlib's terms."""

    colour: str
    marker: str
    dashes: str
    is_hollow: bool


def look_of(series: Series, styles: Mapping[str, int]) -> Look:
    number = styles[series.method]
    dashes = ("-", ":", "--", "-.")[2 * bool(series.league) + series.is_borrowed]
    return Look(COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)], dashes, bool(series.league))
