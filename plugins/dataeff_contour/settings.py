"""The constants of the contour learner. studies/tune_contour.py scores changes to them."""

import attrs


@attrs.frozen
class View:
    """One normalization: how far the shape moves to a square, and how far its ink is evened out."""

    squareness: float
    evenness: float


@attrs.frozen(kw_only=True)
class Settings:
    views: tuple[View, ...] = (View(0.4, 0.0), View(0.9, 0.6))
    extent: float = 2.3
    """Half the canvas, in standard deviations of the ink."""

    # Features. Lengths are in pixels of the canvas.
    directions: int = 12
    blur: float = 0.7
    cells: int = 7
    pooling: float = 2.0
    bend_directions: int = 8
    bend_blur: float = 1.1
    bend_cells: int = 5
    bend_pooling: float = 2.8
    contrast: float = 0.7
    """How far each cell is divided by its own energy."""
    power: float = 0.4

    # Distorted copies. Lengths are standard deviations, in halves of the image.
    affine: float = 0.11
    shift: float = 0.04
    elastic: float = 0.05
    knots: int = 4
    copies: int = 4000
    copies_per_image: int = 100

    sharpness: float = 3.5
    ridge: float = 0.003
