"""Which unlabelled items to label next."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Unpack

import numpy as np

from dataeff_core.applying.contact_sheet import (
    MOST_IMAGES,
    SIDE,
    require_no_other_picture,
    save_contact_sheet,
)
from dataeff_core.applying.lists import Row, require_replaceable, write_rows
from dataeff_core.applying.setting import Options, Setting, choose_one
from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.seeding import keeping_generators, stream
from dataeff_core.base.spec import Spec
from dataeff_core.catalog.discovery import Given
from dataeff_core.catalog.entries import Choice
from dataeff_core.catalog.params import parameters
from dataeff_core.contract.dataset import Data
from dataeff_core.fitting.selecting import SelectorRunner
from dataeff_core.planning.calls import ask
from dataeff_core.store.record import DEFAULTS


def suggest(
    dataset: Given | Data,
    learner: Given | type,
    selector: Given | type | None = None,
    n: int = 20,
    *,
    out: str | Path | None = None,
    **options: Unpack[Options],
) -> list[Row]:
    """`n` rows of an `item` and an empty `label`. For images, a contact sheet goes beside `out`, as .png."""
    if n < 1:
        raise InputError(f"Ask for one or more items, not {n}.")
    if out is not None:
        require_replaceable(Path(out), as_predictions=False)
    setting = Setting.of(dataset, learner, options)
    data, known = setting.data, setting.labelled()
    items = setting.unlabelled("Put some beside the labelled ones.")
    if (sheet := Path(out).with_suffix(".png") if out and data.inputs == "images" else None) is not None:
        require_no_other_picture(sheet)
    chooser = choose_one(setting.catalog, "selector", selector) if selector else _suited(setting)
    if reason := ask(chooser, chooser.traits.cannot_take, data.info()):
        raise InputError(f"{chooser} cannot be used on {setting.dataset}: {reason}.")
    if n > len(items.names):
        notices.warning("Only %d items have no label.", n := len(items.names))
    # Shuffled, since names often follow the classes.
    order = stream(setting.seed, "fixed", "pool").permutation(len(items.names))
    pool, classes = (
        np.concatenate([known.items, items.images[order]]),
        [*data.classes, "", ""][: max(2, len(data.classes))],
    )
    runner = SelectorRunner(chooser.instance, setting.fitter, pool, classes, setting.seed_for("selector"))
    with keeping_generators(), redirect_stdout(sys.stderr):  # stdout is for results
        chosen = order[ask(chooser, runner.choose, np.arange(len(known)), known, n) - len(known)]
    names = items.names[chosen].tolist()
    rows = [{"item": name, "label": ""} for name in names]
    if out is not None:
        write_rows(Path(out), rows)
    if sheet is not None:
        if n > MOST_IMAGES:
            notices.warning("The contact sheet shows the first %d.", MOST_IMAGES)
        shown = names[:MOST_IMAGES]
        save_contact_sheet(sheet, shown, data.preview(shown, SIDE) if data.preview else items.images[chosen])
    return rows


def _suited(setting: Setting) -> Choice:
    info = setting.data.info()
    for name, entry in setting.catalog.entries["selector"].items():
        if not any(parameter.required for parameter in parameters(entry.cls).values()):
            choice = entry.choose(Spec(name))
            if ask(choice, choice.traits.suits, info):
                notices.warning("The selector %s chooses; -s names another.", name)
                return choice
    return choose_one(setting.catalog, "selector", DEFAULTS["selector"])
