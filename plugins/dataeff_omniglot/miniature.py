"""Made-up alphabets, on which `check` tries the one-shot protocols."""

import numpy as np

from dataeff_core import Data, Samples
from dataeff_core.data import toy_samples


def toy_alphabets(shape: tuple[int, ...]) -> Data:
    """Shaped like Omniglot: 12 alphabets of 12 characters, evaluation characters, and two runs."""
    runs = [toy_samples(name, 20, 2, shape) for name in ("examples", "queries")]
    examples, queries = (Samples(run.images, run.labels, np.repeat([0, 1], 20)) for run in runs)
    extras = {
        "evaluation": toy_samples("evaluation", 20, 20, shape),
        "run_examples": examples,
        "run_queries": queries,
    }
    classes = [f"alphabet{alphabet}/character{number}" for alphabet in range(12) for number in range(12)]
    return Data(classes, toy_samples("background", len(classes), 20, shape), None, extras=extras)
