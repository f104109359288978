"""Weighs the columns of a table by what they say of the labels, so that idle ones do not dilute a text.

This is automatic relevance determination: the labels are a linear Gaussian process with one variance for
each column, and the variances are the mode of their posterior. `studies/tune_columns.py` scores the priors.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from dataeff_core import Array, Samples
from dataeff_core.contract import Column

TEXT_VARIANCE, OTHER_VARIANCE, NOISE_VARIANCE = 1.0, 0.1, 0.3
"""The medians of the log-normal priors. The columns that are no texts share theirs."""
OWN_WIDTH, SHARED_WIDTH = 1.5, 3.0
"""The priors' widths. The columns that are no texts also move together, so that weak evidence adds up."""
_MOST_LABELS = 300


def _class_outputs(labels: Array) -> tuple[Array, int]:
    flags = labels[:, None] == np.unique(labels)
    return flags, flags.shape[1] - 1  # the last follows from the others


def _number_outputs(labels: Array) -> tuple[Array, int]:
    from scipy.stats import rankdata

    return rankdata(labels)[:, None], int(np.ptp(labels) > 0)  # ranks, so that no wild label decides


def _tag_outputs(labels: Array) -> tuple[Array, int]:
    varies = labels.any(axis=0) & ~labels.all(axis=0)
    return labels[:, varies], int(varies.sum())


_OUTPUTS: Mapping[str, Callable[[Array], tuple[Array, int]]] = {
    "class": _class_outputs,
    "number": _number_outputs,
    "tags": _tag_outputs,
}
"""Each turns labels into the columns that the process explains, and says how many of them are free."""


def column_weights(features: Array, train: Samples, sources: Sequence[Column], variances: Array) -> Array:
    """Return a factor for each feature, given those of the rows `train`, centred on the training side.

    `variances` are the features' own on that side.
    """
    columns = list(dict.fromkeys(sources))
    column_of = np.array([columns.index(source) for source in sources])
    is_text = np.array([column.kind == "text" for column in columns])
    totals = np.bincount(column_of, variances)
    # A text's embedding is scaled up to the variance of a number. A rare flag is not.
    units = np.where(is_text & (totals > 1e-12), totals, 1)[column_of] ** -0.5

    relevances = np.where(is_text, TEXT_VARIANCE, OTHER_VARIANCE / np.sqrt(max(1, np.sum(~is_text))))
    rows = np.random.RandomState(0).permutation(len(train))[:_MOST_LABELS]
    outputs, n_outputs = _OUTPUTS[train.target](train.labels[rows]) if train else (train.labels, 0)
    if n_outputs:
        inputs = (features * units)[rows].astype(float)
        # A number also counts if its middle differs from both of its ends.
        is_number = np.array([source.kind in ("number", "date") for source in sources])
        bends = abs(inputs[:, is_number]) - abs(inputs[:, is_number]).mean(axis=0)
        all_columns = np.r_[column_of, column_of[is_number]]
        relevances = _posterior_mode(
            np.hstack([inputs, bends]), outputs, n_outputs, all_columns, relevances, is_text
        )
    # In coarse steps, similar fits give the same features, so that a head can reuse its work on the pool.
    steps = np.round(np.log2(relevances / relevances.max()))
    return np.asarray(units * 2 ** (steps[column_of] / 2), np.float32)


def _posterior_mode(
    inputs: Array, outputs: Array, n_outputs: int, column_of: Array, medians: Array, is_text: Array
) -> Array:
    """Return the likeliest variance of each column."""
    from scipy.optimize import minimize

    targets = outputs - outputs.mean(axis=0)
    targets *= np.sqrt(n_outputs * len(targets)) / np.linalg.norm(targets)
    prior = np.log(np.r_[medians, NOISE_VARIANCE])
    is_shared = np.r_[~is_text, False]
    prior_precision = np.linalg.inv(
        OWN_WIDTH**2 * np.eye(len(prior)) + SHARED_WIDTH**2 * np.outer(is_shared, is_shared)
    )

    def loss_and_slopes(logs: Array) -> tuple[float, Array]:
        variances = np.exp(logs)
        covariance = (inputs * variances[column_of]) @ inputs.T + variances[-1] * np.eye(len(targets)) + 1
        precision = np.linalg.inv(covariance)
        dual = precision @ targets
        loss = n_outputs * np.linalg.slogdet(covariance)[1] + np.sum(targets * dual)
        gradient = n_outputs * precision - dual @ dual.T
        of_inputs = np.sum(inputs * (gradient @ inputs), axis=0)
        slopes = variances * np.r_[np.bincount(column_of, of_inputs), np.trace(gradient)]
        pull = prior_precision @ (logs - prior)
        return loss + (logs - prior) @ pull, slopes + 2 * pull

    bounds = [(-10, 5)] * len(prior)
    found = minimize(loss_and_slopes, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-4)
    return np.asarray(np.exp(found.x[:-1]))
