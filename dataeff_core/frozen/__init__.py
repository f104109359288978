"""Toolkit for learners on fixed features: each image is encoded once, and a head is fitted on the result."""

from dataeff_core.frozen.cache import FeatureCache, image_keys
from dataeff_core.frozen.identity import encoder_key
from dataeff_core.frozen.learner import FrozenLearner
from dataeff_core.frozen.probe import fit_probe

__all__ = ["FeatureCache", "FrozenLearner", "encoder_key", "fit_probe", "image_keys"]
