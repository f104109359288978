"""Picks the first recommended learner that can be had on this machine."""

import os

from dataeff_core import DataInfo, InputError
from dataeff_core.base import notices
from dataeff_core.catalog import Catalog, Choice
from dataeff_core.planning import ask, method_obstacle
from dataeff_own_data.applying.learner_setup import choose_one


def default_learner(
    catalog: Catalog, regularizer: Choice, info: DataInfo, texts: list[str], *, to_keep: bool
) -> Choice:
    """Return the first usable learner among these texts, and name it in a notice.

    A failed download may be a passing fault, so it stops a fit that is `to_keep`, unless the user has
    turned the hub off.
    """
    obstacle = None
    for text in texts:
        choice = choose_one(catalog, "learner", text, info.target)
        obstacle = method_obstacle(choice, regularizer, info)
        if obstacle:
            notices.warning("Skipped %s: %s.", text, obstacle)
            continue
        try:
            ask(choice, choice.traits.weights_digest, True)
        except InputError as error:
            if to_keep and not _is_hub_turned_off():
                raise InputError(
                    f"The default learner, {choice}, cannot be had. {error} "
                    f"Try again, or name one that needs no download: -l '{texts[-1]}'."
                ) from None
            notices.warning("Skipped %s: %s", text, error)
            continue
        notices.warning("The learner is %s; -l names another.", choice)
        return choice
    if obstacle:
        raise InputError(f"No default learner can run: {obstacle}.")
    raise InputError(f"There is no default learner for {info.inputs}. Name one with -l.")


def _is_hub_turned_off() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")
