"""Toolkit for learners on fixed features: each item is encoded once, and a head is fitted on the result."""

from dataeff_core.base.clock import note_pretraining, note_provenance
from dataeff_core.contract.items import item_keys
from dataeff_core.fitting.probe import fit_probe
from dataeff_core.frozen.cache import FeatureCache, encoder_key, once_per_pool, shard_name
from dataeff_core.frozen.learner import Encoding, FrozenLearner, FrozenModel, named_learner

__all__ = [
    "Encoding",
    "FeatureCache",
    "FrozenLearner",
    "FrozenModel",
    "encoder_key",
    "fit_probe",
    "item_keys",
    "named_learner",
    "note_pretraining",
    "note_provenance",
    "once_per_pool",
    "shard_name",
]
