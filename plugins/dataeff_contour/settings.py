"""The constants of the contour learner, chosen by studies/tune_contour.py."""

import attrs


@attrs.frozen(kw_only=True)
class Settings:
    # Normalization. Each view is (share of the slant removed, share of the way to a square, evenness).
    views: tuple[tuple[float, float, float], ...] = ((1.0, 0.5, 0.0),)
    extent: float = 2.3
    """Half the canvas, in standard deviations of the ink."""
    # Features. Lengths are in pixels of the canvas.
    blur: float = 0.7
    directions: int = 12
    cells: int = 7
    pooling: float = 2.0
    power: float = 0.5
    bend_weight: float = 0.0
    bend_blur: float = 1.2
    bend_cells: int = 5
    bend_pooling: float = 2.8
    coarse_weight: float = 0.0
    coarse_blur: float = 2.0
    local: float = 0.0
    # Distorted copies. Lengths are in halves of the canvas.
    affine: float = 0.08
    shift: float = 0.04
    elastic: float = 0.08
    knots: int = 4
    thickness: float = 0.0
    renormalize: bool = True
    copies: int = 4000
    copies_per_image: int = 100
    # Classifier.
    sharpness: float = 2.0
    ridge: float = 0.003
