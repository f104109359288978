"""Each method's colour, marker and dashes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby, product

import attrs

from dataeff_reports.render.charts import Chart, Series

# Okabe and Ito's palette, which colour-blind readers can tell apart, then two more. Grey stands in for its
# black, to show on dark pages, and its yellow is darkened, to show on white.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8A8A8A", "#B8A900"),
    *("#8E5BD9", "#9C5A3C"),
)
MARKERS = "osD^vPX"  # seven against ten colours, so 70 methods each have a pair of their own


def style_numbers(charts: Sequence[Chart]) -> dict[str, int]:
    """Give each method a number, so that it looks the same in every chart and unlike those beside it.

    Where colours must be shared, the methods that lead a chart or a league are the last to share one.
    """
    clash: dict[str, Counter[str]] = defaultdict(Counter)
    for chart in charts:
        places: dict[str, int] = {}
        for _, league in groupby(chart.series, lambda series: series.league):
            places = {method: n for n, method in enumerate(dict.fromkeys(s.method for s in league))} | places
        for first, second in product(places, repeat=2):
            clash[first][second] += 10 ** max(0, 12 - max(places[first], places[second]))
    numbers: dict[str, int] = {}
    pairs = len(COLOURS) * len(MARKERS)
    for method in sorted(clash, key=lambda method: (-clash[method][method], method)):
        colours, markers = Counter[int](), Counter[int]()
        for other, number in numbers.items():
            colours[number % len(COLOURS)] += clash[method][other]
            markers[number % len(MARKERS)] += clash[method][other]
        free = set(range(pairs + len(numbers))) - set(numbers.values())
        numbers[method] = min(
            (colours[n % len(COLOURS)], n // pairs, markers[n % len(MARKERS)], n) for n in free
        )[-1]
    return numbers


@attrs.frozen
class Look:
    """How a series is drawn, in Matplotlib's terms."""

    colour: str
    marker: str
    dashes: str
    is_hollow: bool


def look_of(series: Series, styles: Mapping[str, int]) -> Look:
    number = styles[series.method]
    dashes = ("-", ":", "--", "-.")[2 * bool(series.league) + series.is_borrowed]
    return Look(COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)], dashes, bool(series.league))
