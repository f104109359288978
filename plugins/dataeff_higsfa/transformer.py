"""HiGSFA as a scikit-learn transformer."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from dataeff_core import Array
from dataeff_higsfa.geometry import FIELD, check_slow_features, size_problem
from dataeff_higsfa.network import fit_network


class HiGSFA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Supervised slow features of images, which come as (N, C, H, W), as (N, H, W) or flat.

    Flat images are taken as square and grey, unless `image_shape` gives (H, W) or (C, H, W). Floats should
    lie in [0, 1]; uint8 is divided by 255. Images smaller than 11×11 are padded with zeros, and so are
    rows of up to 11 values. Features are float32. After `fit`, `deltas_` holds each layer's Δ values.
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, allow_nd=True)
        check_slow_features(self.slow_features)
        shape = self.image_shape or (X.shape[1:] if X.ndim > 2 else _flat_shape(X.shape[1]))
        self.shape_ = (1, *shape) if len(shape) == 2 else tuple(shape)
        images, labels = self._images(X), np.unique(y, return_inverse=True)[1]
        if problem := size_problem(images.shape[1:]):
            raise ValueError(f"HiGSFA cannot take these images: {problem}.")
        self.network_ = fit_network(
            images, labels, self.threshold, self.slow_features, self.shrinkage, self.device
        )
        self.deltas_ = self.network_.deltas
        self._n_features_out = self.network_.features(images[:1]).shape[1]
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        # A second axis of another length is fine where the same images come in another form.
        is_other_form = len(getattr(X, "shape", ())) > 2 or self.n_features_in_ != math.prod(self.shape_)
        X = check_array(X, allow_nd=True) if is_other_form else validate_data(self, X, reset=False)
        return self.network_.features(self._images(X))

    def _images(self, X: Array) -> Array:
        if X[0].size != math.prod(self.shape_):
            raise ValueError(f"Images of shape {X.shape[1:]} are not {self.shape_}. Set image_shape.")
        images = X.reshape(len(X), *self.shape_).astype(np.float32) / (255 if X.dtype == np.uint8 else 1)
        lacking = [max(0, FIELD - side) for side in self.shape_[1:]]
        margins = [(0, 0), (0, 0), *((n // 2, n - n // 2) for n in lacking)]
        return np.pad(images, margins) if any(lacking) else images


def _flat_shape(length: int) -> tuple[int, int]:
    """A square; or one row, if it fits into a single patch."""
    side = math.isqrt(length)
    return (1, length) if side**2 != length and length <= FIELD else (side, side)
