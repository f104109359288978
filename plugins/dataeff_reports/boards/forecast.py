"""Forecasts for each curve of some records."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from dataeff_core import InputError, Record
from dataeff_core.analysis import Interval, Row, Track, Unsupported, curve_of, fit_power_law, tracks_of
from dataeff_reports.boards.boards import as_share
from dataeff_reports.boards.curves import labels_needed, mean_curve
from dataeff_reports.boards.notes import Disclosures, as_sentences
from dataeff_reports.boards.ranking import MIXED
from dataeff_reports.boards.sweeps import with_sweeps_folded


@attrs.frozen(kw_only=True)
class Forecast:
    """The size needed for `target`, or the score at `size`; or why the curve supports neither."""

    track: str
    unit: str
    learner: str
    target: float | None = None
    size: float | None = None
    estimate: Interval | None = None
    declined: str | None = None
    metric: str = "accuracy"
    shown: str | None = None
    """If it declines, the bound that the measured curve gives."""
    advice: str | None = None
    disclosures: list[str] = attrs.Factory(list)
    """What a benchmark discloses about this method."""

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return attrs.asdict(self)


def forecast_curves(
    records: Iterable[Record],
    *,
    target: float | None,
    size: float | None,
    select: str | None,
    disclosures: Disclosures,
) -> list[Forecast]:
    if target is None and size is None:
        raise InputError("Ask a question: --target SCORE for the labels needed, or --at SIZE for the score.")
    if size is not None and not size > 0:
        raise InputError(f"--at must be a positive number of labels, not {size:g}.")
    share = None if target is None else as_share(target)
    forecasts = []
    for track in with_sweeps_folded(tracks_of(records), select):
        questions = {row: _question(track, row, disclosures) for row in track.rows if track.sizes}
        if share:
            forecasts += [_answer(track, row, attrs.evolve(q, target=share)) for row, q in questions.items()]
        if size:
            forecasts += [_answer(track, row, attrs.evolve(q, size=size)) for row, q in questions.items()]
    if not forecasts:
        raise InputError("These results hold no learning curve.")
    return forecasts


def _question(track: Track, row: Row, disclosures: Disclosures) -> Forecast:
    return Forecast(
        track=track.title,
        unit=track.unit,
        learner=row.label,
        metric=track.accuracy_metric(track.summary["metric"]) or track.summary["metric"],
        disclosures=as_sentences(disclosures.about(row.records[:1])),
    )


def _answer(track: Track, row: Row, question: Forecast) -> Forecast:
    try:
        if row.failed.keys() - {track.zero_point}:
            raise Unsupported("some of its trials failed", "mend them and run them again")
        if row.mixes_sources():
            raise Unsupported(f"it {MIXED}", "run all its sizes again")
        if not track.accuracy_metric(question.metric):
            raise Unsupported(f"{question.metric} is no score that rises towards 100%")
        law = fit_power_law(*curve_of(track, row))
        estimate = law.accuracy_at(question.size) if question.size else law.size_for(question.target or 0)
    except Unsupported as reason:
        curve = mean_curve(track, row, question.metric)
        shown = _measured_bound(curve, question) if curve and track.accuracy_metric(question.metric) else None
        return attrs.evolve(question, declined=str(reason), shown=shown, advice=reason.advice)
    return attrs.evolve(question, estimate=estimate)


def _measured_bound(curve: Mapping[float, float], question: Forecast) -> str:
    """Return the bound that the measured curve gives, assuming that more labels do no harm."""
    if question.size is None:
        return str(labels_needed(curve, question.target or 0))
    percent = 100 * np.interp(np.log(question.size), np.log(list(curve)), list(curve.values()))
    if question.size > max(curve):
        return f"≥ {percent:.2f}"
    if question.size < min(curve):
        return f"≤ {percent:.2f}"
    return f"{percent:.2f}"
