"""The table across datasets."""

from collections import Counter
from itertools import zip_longest

import attrs

from dataeff_reports.boards.overview import Entrant, Overview
from dataeff_reports.render.board_table import doubt_sign, legend_of
from dataeff_reports.render.scale import Scale
from dataeff_reports.render.table import Table, Value, overview_anchor


def overview_table(overview: Overview) -> Table:
    boards = overview.boards
    scale = Scale.fitting(
        (s.score.mean for b in boards for s in b.standings if s.score),
        boards[0].track.metric(boards[0].metric),
    )
    scale = attrs.evolve(scale, digits=1) if scale.factor == 100 else scale
    rows = [
        [
            Value(entrant.title),
            *(
                Value(scale.number(s.score.mean) + doubt_sign(s.area), s.best, s.score.mean)
                if s and s.score and s.area
                else Value("–")
                for s in entrant.standings
            ),
            _mean_rank(entrant),
            Value(
                f"{entrant.better_on} better, {entrant.worse_on} worse than {rival.title}"
                if rival and entrant.better_on is not None
                else "–",
                order=None if entrant.better_on is None else entrant.better_on - (entrant.worse_on or 0),
            ),
        ]
        for entrant, rival in zip_longest(overview.entrants, overview.entrants[1:])
    ]
    names = [board.track.title.replace(f" · {overview.protocol}", "") for board in boards]
    track = boards[0].track
    sizes = ", ".join(map(track.point_label, track.points))
    notes = [
        "Against the next: on how many datasets it is significantly better or worse than the row ranked "
        "after it, on new data of that kind."
    ]
    by_metric = Counter(board.metric for board in boards)
    metric = min(by_metric, key=len)
    if balanced := [name for name, board in zip(names, boards, strict=True) if board.metric != metric]:
        notes.append(f"By balanced accuracy, since their classes are unequal: {', '.join(balanced)}.")
    legend = legend_of(
        [s.area for board in boards for s in board.standings], [e.league for e in overview.entrants]
    )
    caption = f"The area under the curve of {metric.replace('_', ' ')}{scale.unit}, at {sizes} {track.unit}."
    header = ["learner", *names, "mean rank", "against the next"]
    return Table(
        f"Across datasets · {overview.protocol}",
        caption,
        header,
        rows,
        notes,
        legend=legend,
        label=overview_anchor(overview),
        methods=[entrant.row for entrant in overview.entrants],
        highest_first=["against the next", *names],
    )


def _mean_rank(entrant: Entrant) -> Value:
    if entrant.mean_rank is None:
        return Value("–")
    count, total = sum(bool(s and s.place) for s in entrant.standings), len(entrant.standings)
    return Value(
        f"{entrant.mean_rank:.1f}" + (f" (on {count} of {total})" if count < total else ""),
        order=entrant.mean_rank,
    )
