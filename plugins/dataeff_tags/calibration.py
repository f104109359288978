"""Turns the scores of a regression on tags into probabilities, and those into tags."""

import attrs
import numpy as np

from dataeff_core import Array

_SHARED_CURVE = {
    "score": (9.0, 4.0),
    "standardized score": (0.0, 0.1),
    "name's score": (0.4, 0.2),
    "commonness": (0.3, 0.2),
    "name's score times commonness": (-0.2, 0.15),
    "constant": (0.0, 0.7),
}
"""The terms of the curve that all tags share, each with the mean and the deviation of its factor's prior."""
_OWN_DEVIATIONS = np.array([1.0, 0.1, 0.5])
"""How far one tag's factors on the two scores, and its bias, may differ from those of the shared curve."""
_USUAL_VARIANCE = 0.01
_IMAGINED_ITEMS = 4
"""Estimates start as if so many items had one or two tags each, and scores of the usual variance."""
_ON_MEAN_ODDS = 0.55
"""The fixed factor on the log odds of that mean share."""
_LOWEST_THRESHOLD = 0.2
"""A model that knows nothing should give no tags, though guessing would raise its F1."""
_MOST_NEWTON_STEPS = 50
_LEAST_GAIN = 1e-3


@attrs.frozen(eq=False, kw_only=True)
class Calibration:
    """For each tag, the log odds are its two scores, each times a factor, plus a bias."""

    score_factors: Array
    name_factors: Array
    biases: Array
    loss: float
    """The shared curve's log loss on the scores that it was fitted to, with its penalty."""


def calibrate(tags: Array, left_out: Array, name_scores: Array | float = 0.0) -> Calibration:
    """Fit one logistic curve for all tags, and then a small correction for each.

    `left_out` and `name_scores` are the scores of the last labelled items, which have not seen their `tags`.
    """
    from scipy.special import logit

    answers = tags[len(tags) - len(left_out) :]
    mean_share, shares, left_out_shares = _smoothed_shares(tags, answers)
    commonness = logit(shares) - logit(mean_share)
    left_out_commonness = logit(left_out_shares) - logit(mean_share)
    offset = _ON_MEAN_ODDS * logit(mean_share)
    # The rarer a tag is, the lower are the scores of the items that have it.
    middle = (mean_share + 0.5) / 2
    squares = np.square(left_out - shares).sum(0) + _IMAGINED_ITEMS * _USUAL_VARIANCE
    spreads = np.sqrt(squares / (len(left_out) + _IMAGINED_ITEMS))

    terms = _stacked(
        left_out - middle,
        (left_out - shares) / spreads,
        name_scores,
        left_out_commonness,
        name_scores * left_out_commonness,
        1,
    )
    usual_curve, deviations = np.array(list(_SHARED_CURVE.values())).T
    [change], [loss] = _fit_logistic(
        terms.reshape(1, -1, len(usual_curve)),
        answers.reshape(1, -1),
        offsets=(offset + terms @ usual_curve).reshape(1, -1),
        deviations=deviations,
    )
    curve = usual_curve + change
    corrections, _ = _fit_logistic(
        _stacked(left_out.T, np.transpose(name_scores), 1),
        answers.T,
        offsets=(offset + terms @ curve).T,
        deviations=_OWN_DEVIATIONS,
    )

    on_score, on_standardized, on_name, on_commonness, on_product, constant = curve
    centring = on_score * middle + on_standardized * shares / spreads
    return Calibration(
        score_factors=on_score + on_standardized / spreads + corrections[:, 0],
        name_factors=on_name + on_product * commonness + corrections[:, 1],
        biases=offset + constant + on_commonness * commonness - centring + corrections[:, 2],
        loss=loss,
    )


def _smoothed_shares(tags: Array, answers: Array) -> tuple[float, Array, Array]:
    """Return the mean tag's share of the items, each tag's, and each tag's without each row of `answers`."""
    count, n_tags = tags.shape
    usual_share = 1.5 / (n_tags + 2)
    mean_share = (tags.sum() / n_tags + _IMAGINED_ITEMS * usual_share) / (count + _IMAGINED_ITEMS)
    # Each tag's share is drawn towards the mean, and more so where tags are rare.
    smoothing = 2 + 0.5 / mean_share
    counts = tags.sum(0) + smoothing * mean_share
    return mean_share, counts / (count + smoothing), (counts - answers) / (count - 1 + smoothing)


def best_threshold(probabilities: Array) -> float:
    """Return the probability from which to give a tag, so that items like these get the best micro F1.

    A further tag raises F1 if its probability is above F1 / 2, so it is half of the best F1 to be expected.
    """
    falling = np.sort(probabilities, axis=None)[::-1]
    n_given = np.arange(1, len(falling) + 1)
    expected_f1 = 2 * falling.cumsum() / (n_given + falling.sum())
    return max(float(expected_f1.max()) / 2, _LOWEST_THRESHOLD)


def _stacked(*terms: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(*terms), axis=-1)


def _fit_logistic(terms: Array, answers: Array, *, offsets: Array, deviations: Array) -> tuple[Array, Array]:
    """Fit several logistic regressions by Newton's method, and return their factors and losses.

    `terms` is (regressions, cases, factors). The factors have normal priors around 0.
    """
    from scipy.special import expit

    precisions = deviations**-2.0

    def logits_of(factors: Array) -> Array:
        return np.asarray(offsets + (terms @ factors[..., None])[..., 0])

    def losses_of(factors: Array) -> Array:
        logits = logits_of(factors)
        return np.asarray((np.logaddexp(0, logits) - answers * logits).sum(1) + factors**2 @ precisions / 2)

    factors = np.zeros((len(terms), len(deviations)))
    losses = losses_of(factors)
    step_sizes = np.ones(len(terms))
    transposed = terms.swapaxes(1, 2)
    for _ in range(_MOST_NEWTON_STEPS):
        probabilities = expit(logits_of(factors))
        gradients = transposed @ (probabilities - answers)[..., None] + (precisions * factors)[..., None]
        hessians = transposed @ (terms * (probabilities * (1 - probabilities))[..., None])
        steps = np.linalg.solve(hessians + np.diag(precisions), gradients)
        if np.max((steps * gradients).sum(1)) < _LEAST_GAIN:
            break
        tried = factors - step_sizes[:, None] * steps[..., 0]
        tried_losses = losses_of(tried)
        is_better = tried_losses <= losses
        factors[is_better] = tried[is_better]
        losses[is_better] = tried_losses[is_better]
        step_sizes = np.where(is_better, 1, step_sizes / 4)
    return factors, losses
