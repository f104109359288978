"""A suite that makes every choice for the user's own data."""

from collections.abc import Iterator, Mapping
from typing import Any

from dataeff_core import Block, DataInfo, Suite

_REPEATS = 3


def _tailor(info: DataInfo) -> Iterator[Block]:
    from dataeff_own_data.assessing.blocks import blocks_for  # listing the suites can do without

    return blocks_for(info)


def _screen(trials: list[Any], records: Mapping[str, Any]) -> list[Any]:
    from dataeff_own_data.assessing.screening import wanted_trials  # listing the suites can do without

    return wanted_trials(trials, records)


ASSESS = Suite(
    "For your own data (-d): the best learner, its expected score, and what more labels would buy.",
    (Block(repeats=_REPEATS),),
    tailor=_tailor,
    screen=_screen,
)
