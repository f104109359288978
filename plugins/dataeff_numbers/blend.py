"""The default head for numbers."""

import attrs

from dataeff_numbers.ridge import Ridge


@attrs.frozen
class Blend(Ridge):
    """The default head for numbers. For now it is ridge regression."""

    title = "Blend"
