"""A description of a user's dataset that is enough to choose a learner for it."""

from collections.abc import Mapping

import attrs

from dataeff_core import DataInfo


@attrs.frozen(kw_only=True)
class UserDataInfo(DataInfo):
    """A `DataInfo`, and what else the default learner depends on."""

    descriptions: Mapping[str, str] = attrs.field(eq=False)
    sample_texts: tuple[str, ...] = attrs.field(eq=False, repr=False)
    """Some of its texts, if it has any."""
