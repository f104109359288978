"""Makes the blocks of a suite that fits itself to its dataset."""

import attrs

from dataeff_core.base.errors import InputError, notices
from dataeff_core.catalog import Catalog
from dataeff_core.contract.dataset import DataInfo
from dataeff_core.contract.suite import Suite
from dataeff_core.planning.calls import Descriptions, ask


def tailored(catalog: Catalog, suite: Suite, described: Descriptions) -> Suite:
    """The suite's own blocks give the repeats, and what the user named in place of the tailor's choice."""
    if suite.tailor is None:
        return suite
    blocks = []
    for given in suite.blocks:
        if not given.datasets:
            raise InputError("This suite is made for your data. Name it, as in -d 'folder(path=\"scans\")'.")
        parts = attrs.asdict(given, recurse=False, filter=lambda field, value: value != field.default)
        parts["repeats"] = given.repeats
        for text in given.datasets:
            if len(choices := catalog.choose("dataset", text)) > 1:
                raise InputError(
                    "This suite is made for one dataset at a time. Repeat -d in place of a grid."
                )
            if (info := described.of(choices[0])) is None:
                raise InputError(f"This suite needs the data of {text}: `dataeff data fetch` downloads it.")
            for block in suite.tailor(info):
                learners = given.learners or [
                    learner for learner in block.learners if _is_here(catalog, learner, info, described.fetch)
                ]
                if learners:
                    blocks.append(attrs.evolve(block, **parts | {"datasets": text, "learners": learners}))
    return attrs.evolve(suite, blocks=tuple(blocks))


def _is_here(catalog: Catalog, text: str, info: DataInfo, fetch: bool) -> bool:
    try:
        for learner in catalog.choose("learner", text):
            if reason := ask(learner, learner.traits.cannot_take, info):
                raise InputError(f"{reason}.")
            learner.with_weights(fetch=fetch)
    except InputError as error:
        notices.warning("Skipped %s: %s", text, error)
        return False
    return True
