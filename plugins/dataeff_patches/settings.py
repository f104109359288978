"""The constants of the patches learner. studies/tune_patches.py scores changes to them."""

import attrs


@attrs.frozen(kw_only=True)
class Branch:
    """Two layers on one view of the image. Counts of atoms are multiples of the eight symmetries."""

    colour: bool
    largest_side: int
    """Larger images are shrunk to this."""
    needs_side: int = 0
    """Smaller images do without this branch."""
    patch: int
    stride: int = 1
    contrast_floor: float
    """Added to a patch's variance, in squared grey levels of 255."""
    whitening_floor: float
    atoms: int
    sites: int
    """The side of the grid on which the second layer reads the first."""
    blur: float = 0.04
    components: int = 48
    second_atoms: int
    shares: tuple[float, float]
    """The weights of its two layers in the kernel, before the labels have their say."""


@attrs.frozen(kw_only=True)
class Settings:
    shape: Branch = Branch(
        colour=False,
        largest_side=32,
        patch=5,
        contrast_floor=200,
        whitening_floor=0.007,
        atoms=80,
        sites=12,
        blur=0.045,
        second_atoms=640,
        shares=(0.5, 1.0),
    )
    colour: Branch = Branch(
        colour=True,
        largest_side=64,
        patch=4,
        stride=2,
        contrast_floor=30,
        whitening_floor=0.005,
        atoms=128,
        sites=10,
        second_atoms=256,
        shares=(0.3, 0.3),
    )
    detail: Branch = Branch(
        colour=False,
        largest_side=64,
        needs_side=48,
        patch=5,
        contrast_floor=10,
        whitening_floor=0.02,
        atoms=96,
        sites=14,
        second_atoms=512,
        shares=(0.2, 0.5),
    )
    smallest_side: int = 24

    # Dictionaries. Thresholds are in standard deviations of the responses.
    dictionary_images: int = 128
    dictionary_samples: int = 12_000
    rounds: int = 5
    channel_means: float = 0.8
    """How far a patch loses the mean of each channel, and not only their common mean."""
    threshold: float = 0.25
    second_threshold: float = 1.2
    # These two floors are shares of the mean variance.
    second_whitening_floor: float = 0.1
    second_contrast_floor: float = 0.5

    # Tones. The width of a bin is in standard deviations of the colours.
    tones: int = 128
    tone_width: float = 0.6
    tone_contrast: float = 1.5
    """The weight of local contrast beside one axis of colour."""
    tone_share: float = 0.2

    # Features.
    pooling: float = 0.15
    """The deviation of a cell's Gaussian, in sides of the image."""
    power: float = 0.35
    deviation_floor: float = 1.0
    """Added to a channel's deviation, as a share of their mean."""

    # Where the search by leave-one-out starts.
    invariances: tuple[float, ...] = (0.3, 1.0, 0.2, 0.2)
    """The weights of `symmetry.INVARIANCES`."""
    ridge: float = 0.2
    sharpness: float = 6.0
    """Turns scores into logits."""
    prior_strength: float = 1.0
    """How firmly the logarithms of all weights are held to their starting values."""

    # Limits that make the time linear in the number of images, and bound the memory.
    mixing_images: int = 1000
    largest_system: int = 3000
