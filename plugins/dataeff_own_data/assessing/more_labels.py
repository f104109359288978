"""What more labels would buy, from the best learner's curve."""

from dataeff_core.analysis import Unsupported, curve_of, fit_power_law
from dataeff_own_data.assessing.contenders import Contender

_WORTHWHILE_GAIN = 0.01


def worth_of_more_labels(best: Contender) -> str:
    """Return a verdict, and the forecast that it rests on."""
    if best.mean >= 1:
        return "More labels: of little use, since its curve has reached 100%. They would narrow the interval."
    try:
        law = fit_power_law(*curve_of(best.track, best.row))
    except Unsupported:
        return _from_last_step(best)

    size = best.track.sizes[best.point]
    now = law.accuracy_at(size).value
    gains = {}
    for factor in (2, 4):
        then = law.accuracy_at(factor * size)
        gains[factor] = (then.value - now, (then.low or 0) - now, (then.high or 1) - now)
    forecasts = [
        f"{factor}× as many would add {100 * gain:.1f} points ({100 * low:.1f} to {100 * high:.1f})"
        for factor, (gain, low, high) in gains.items()
    ]
    return f"More labels: {_verdict(*gains[2])}. By forecast, {'; '.join(forecasts)}."


def _verdict(gain: float, low: float, high: float) -> str:
    if gain < _WORTHWHILE_GAIN:
        return "of little use"
    if low > 0:
        return "worth it"
    return "probably worth it" if high > -low else "unclear"


def _from_last_step(best: Contender) -> str:
    sizes = sorted(best.track.sizes.values())
    if len(sizes) < 2:
        return "More labels: worth it, since these are too few for a curve."
    gain = best.means[0] - best.means[1]
    verdict = "probably worth it" if gain >= _WORTHWHILE_GAIN else "unclear"
    step = f"From {sizes[-2]:,.0f} to {sizes[-1]:,.0f} {best.track.unit}"
    return f"More labels: {verdict}. {step}, the score moved by {100 * gain:+.1f} points."
