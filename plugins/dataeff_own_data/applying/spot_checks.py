"""Answers and features that a file keeps, to tell on loading whether today's code still gives them."""

import json
import math

import numpy as np

from dataeff_core import Array
from dataeff_core.contract import as_items, kind_of, loaded
from dataeff_core.fitting import FitRequest
from dataeff_own_data.applying.learner_setup import Fit
from dataeff_own_data.applying.problems.problem import Problem

CHECKED_ITEMS = 50
_MADE_UP_TEXT = "Where is my parcel? It was due on Tuesday."
_PROBABILITY_TOLERANCE, _FEATURE_TOLERANCE = 0.01, 0.1
"""Other hardware rounds otherwise. The second is a share of a feature vector's length."""


def sample_answers(problem: Problem, fit: Fit, request: FitRequest, holds_features: bool) -> Array:
    """Return the model's answers for some of the items or the features that it was fitted to."""
    items = loaded(request.train.items[:CHECKED_ITEMS])
    if items.dtype.kind == "f":  # any learner gets its own labels right, so also ask between them
        items = np.concatenate([items, (items + np.roll(items, 1, axis=0)) / 2])
    if request.unlabelled is not None:
        items = np.concatenate([items, loaded(request.unlabelled[:CHECKED_ITEMS])])
    predicted = fit.classify_features(items) if holds_features else fit.classify(items)
    return problem.spot_answers(predicted, request.train.labels)


def answers_agree(saved: Array, found: Array) -> bool:
    return saved.shape == found.shape and np.allclose(saved, found, rtol=0, atol=_PROBABILITY_TOLERANCE)


def made_up_items(example: Array, inputs: str) -> Array | None:
    """Return an item of the example's kind that owes nothing to it, or None if there is no telling how."""
    if inputs == "texts":
        return as_items([_MADE_UP_TEXT])
    if inputs == "rows" and kind_of(example) == "texts":
        values = [_MADE_UP_TEXT if isinstance(value, str) else 0.5 for value in json.loads(example[0])]
        return as_items([json.dumps(values)])
    if inputs not in ("images", "vectors"):
        return None
    shape = example[0].shape
    return np.linspace(0, 1, math.prod(shape), dtype=np.float32).reshape(1, *shape)


def features_agree(saved: Array, found: Array) -> bool:
    if saved.shape != found.shape:
        return False
    gaps = np.linalg.norm(saved - found, axis=1)
    return bool(np.all(gaps <= _FEATURE_TOLERANCE * np.linalg.norm(saved, axis=1)))
