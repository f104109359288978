"""Makes learners of torch modules and scikit-learn estimators."""

from dataeff_core.adapters.estimators import sklearn_learner
from dataeff_core.adapters.torch_learner import TorchLearner

__all__ = ["TorchLearner", "sklearn_learner"]
