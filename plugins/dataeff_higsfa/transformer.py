"""HiGSFA as a scikit-learn transformer."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y

from dataeff_core import Array
from dataeff_higsfa.geometry import check_slow_features, size_problem
from dataeff_higsfa.network import fit_network


class HiGSFA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Supervised slow features of images, which come as (N, C, H, W), as (N, H, W) or flat.

    Flat images are taken as square and grey, unless `image_shape` gives (H, W) or (C, H, W). Floats should
    lie in [0, 1]; uint8 is divided by 255. After `fit`, `deltas_` holds each layer's Δ values.
    """

    def __init__(
        self,
        image_shape: Sequence[int] | None = None,
        threshold: float = 1.99,
        slow_features: Sequence[int] | None = None,
        shrinkage: float = 0.0,
        device: str = "cpu",
    ) -> None:
        self.image_shape = image_shape
        self.threshold = threshold
        self.slow_features = slow_features
        self.shrinkage = shrinkage
        self.device = device

    def fit(self, X: Any, y: Any) -> Self:
        X, y = check_X_y(X, y, allow_nd=True)
        check_slow_features(self.slow_features)
        shape = self.image_shape or (X.shape[1:] if X.ndim > 2 else (math.isqrt(X.shape[1]),) * 2)
        self.shape_ = (1, *shape) if len(shape) == 2 else tuple(shape)
        self.n_features_in_ = X.shape[1]
        images, labels = self._images(X), np.unique(y, return_inverse=True)[1]
        if problem := size_problem(self.shape_):
            raise ValueError(f"HiGSFA cannot take these images: {problem}.")
        self.network_ = fit_network(
            images, labels, self.threshold, self.slow_features, self.shrinkage, self.device
        )
        self.deltas_ = self.network_.deltas
        self._n_features_out = self.network_.features(images[:1]).shape[1]
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.network_.features(self._images(check_array(X, allow_nd=True)))

    def _images(self, X: Array) -> Array:
        if X[0].size != math.prod(self.shape_):
            raise ValueError(f"Images of shape {X.shape[1:]} are not {self.shape_}. Set image_shape.")
        return X.reshape(len(X), *self.shape_).astype(np.float32) / (255 if X.dtype == np.uint8 else 1)
