"""What the heads for numbers declare."""

from typing import ClassVar


class NumberHead:
    """A learner on vectors whose labels are numbers."""

    __slots__ = ()

    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    targets: ClassVar[tuple[str, ...]] = ("number",)
    gives_features: ClassVar[bool] = False
