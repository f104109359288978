"""The table across datasets."""

from collections import Counter

import attrs

from dataeff_core.analysis.overview import Entrant, Overview
from dataeff_core.render.anchors import overview_anchor
from dataeff_core.render.board_table import doubt_sign, legend_of
from dataeff_core.render.scale import Scale
from dataeff_core.render.table import Table, Value


def overview_table(overview: Overview) -> Table:
    boards = overview.boards
    scale = Scale.fitting(
        (s.score.mean for b in boards for s in b.standings if s.score),
        boards[0].track.metric(boards[0].metric),
    )
    scale = attrs.evolve(scale, digits=1) if scale.factor == 100 else scale
    # The only pre-trained row would be first on every dataset, however low its scores.
    in_league = Counter(entrant.league for entrant in overview.entrants)
    rows = [
        [
            Value(entrant.title),
            *(
                Value(
                    scale.number(s.score.mean) + doubt_sign(s.verdict),
                    s.verdict is not None and s.best and in_league[entrant.league] > 1,
                    s.score.mean,
                )
                if s and s.score
                else Value("–")
                for s in entrant.standings
            ),
            _mean_rank(entrant) if in_league[entrant.league] > 1 else Value("–"),
            Value(
                "–" if entrant.better_on is None else f"{entrant.better_on} better, {entrant.worse_on} worse"
            ),
        ]
        for entrant in overview.entrants
    ]
    names = [board.track.title.replace(f" · {overview.protocol}", "") for board in boards]
    track = boards[0].track
    sizes = ", ".join(map(track.point_label, track.points))
    notes = [
        "Against the next row: on how many datasets it is significantly better or worse, on new data of "
        "that kind."
    ]
    by_metric = Counter(board.metric for board in boards)
    metric = min(by_metric, key=len)
    if balanced := [name for name, board in zip(names, boards, strict=True) if board.metric != metric]:
        notes.append(f"By balanced accuracy, since their classes are unequal: {', '.join(balanced)}.")
    legend = legend_of(
        [s.verdict for board in boards for s in board.standings], [e.league for e in overview.entrants]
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
    )


def _mean_rank(entrant: Entrant) -> Value:
    if entrant.mean_rank is None:
        return Value("–")
    count, total = sum(standing is not None for standing in entrant.standings), len(entrant.standings)
    return Value(
        f"{entrant.mean_rank:.1f}" + (f" (on {count} of {total})" if count < total else ""),
        order=entrant.mean_rank,
    )
