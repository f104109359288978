"""An encoder with its cache."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.samples import Array
from dataeff_core.frozen.cache import FeatureCache, image_keys
from dataeff_core.frozen.identity import encoder_key


@attrs.frozen(eq=False)
class Encoding:
    encoder: Any
    device: str
    key: str
    centre: Array | float = 0.0
    scale: Array | float = 1.0

    @classmethod
    def of(cls, learner: Any, device: str, training_side: Array) -> "Encoding":
        encoding = cls(learner, device, encoder_key(learner, without=["head"]))
        if not (learner.standardizes_vectors and training_side.ndim == 2):
            return encoding
        features = encoding.features(training_side)
        deviations = np.where(np.ptp(features, axis=0) > 0, features.std(0, dtype=float), 1)
        return attrs.evolve(encoding, centre=features.mean(0, dtype=float), scale=deviations)

    def features(self, images: Array, keys: Sequence[bytes] | None = None) -> Array:
        if self.encoder.keeps_features:
            features = FeatureCache.of(self.key).get(
                keys or image_keys(images), lambda rows: self._encode(images[rows])
            )
        else:
            features = self._encode(images.copy())
        is_scaled = isinstance(self.scale, np.ndarray)
        return ((features - self.centre) / self.scale).astype(np.float32) if is_scaled else features

    def ensure(self, images: Array, keys: Sequence[bytes]) -> None:
        if self.encoder.keeps_features:
            FeatureCache.of(self.key).ensure(keys, lambda rows: self._encode(images[rows]))

    def _encode(self, images: Array) -> Array:
        features = np.asarray(self.encoder.encode(images, self.device))
        if features.ndim != 2 or len(features) != len(images) or not features.size:
            raise ContractError(
                f"encode() returned shape {features.shape} for {len(images)} images. Return shape (N, D)."
            )
        if features.dtype.kind not in "biuf" or not np.isfinite(features).all():
            raise ContractError("encode() must return finite numbers. Look for a division by zero.")
        return features.astype(np.float32, copy=False)
