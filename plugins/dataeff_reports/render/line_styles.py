"""Each method's colour, marker and dashes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby, product

import attrs

from dataeff_reports.render.charts import Chart, Series

# Okabe and Ito's palette, which colour-blind readers can tell apart, then two more. Grey stands in for its
# black, to show on dark pages, and its yellow is darkened, to show on white.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#8A8A8A",
    "#B8A900",
    "#8E5BD9",
    "#9C5A3C",
)
MARKERS = "osD^vPX"  # seven against ten colours, so 70 methods each have a pair of their own
_N_PAIRS = len(COLOURS) * len(MARKERS)
_FIRST_LINES = 4
"""So many lines at the top of a legend matter even more than the leaders of the leagues."""


@attrs.frozen(kw_only=True)
class LineStyle:
    """How a series is drawn, in Matplotlib's terms."""

    colour: str
    marker: str
    dashes: str
    is_hollow: bool


def line_style(series: Series, style_numbers: Mapping[str, int]) -> LineStyle:
    number = style_numbers[series.method]
    with_pool, without_pool = ("--", "-.") if series.league else ("-", ":")
    return LineStyle(
        colour=COLOURS[number % len(COLOURS)],
        marker=MARKERS[number % len(MARKERS)],
        dashes=without_pool if series.is_borrowed else with_pool,
        is_hollow=bool(series.league),
    )


def style_numbers_of(charts: Sequence[Chart]) -> dict[str, int]:
    """Give each method a number, so that it looks the same in every chart and unlike those beside it.

    Where colours must be shared, the methods that lead a chart or a league are the last to share one.
    """
    clashes = _clash_costs(charts)
    numbers: dict[str, int] = {}
    for method in sorted(clashes, key=lambda method: (-clashes[method][method], method)):
        colour_cost = Counter[int]()
        marker_cost = Counter[int]()
        for other, number in numbers.items():
            colour_cost[number % len(COLOURS)] += clashes[method][other]
            marker_cost[number % len(MARKERS)] += clashes[method][other]
        free = set(range(_N_PAIRS + len(numbers))) - set(numbers.values())
        costs = {
            n: (colour_cost[n % len(COLOURS)], n // _N_PAIRS, marker_cost[n % len(MARKERS)], n) for n in free
        }
        numbers[method] = min(costs, key=costs.__getitem__)
    return numbers


def _clash_costs(charts: Sequence[Chart]) -> dict[str, Counter[str]]:
    """Return for each two methods how bad it is if they look alike. It is worst for two leaders."""
    costs: dict[str, Counter[str]] = defaultdict(Counter)
    for chart in charts:
        places: dict[str, int] = {}
        for _, league in groupby(chart.series, lambda series: series.league):
            for place, method in enumerate(dict.fromkeys(series.method for series in league)):
                places.setdefault(method, place)
        places |= dict.fromkeys(list(places)[:_FIRST_LINES], -1)
        for first, second in product(places, repeat=2):
            lower_place = max(places[first], places[second])
            costs[first][second] += 10 ** max(0, 12 - lower_place)
    return costs
