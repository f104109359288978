"""Which unlabelled items to label next."""

from pathlib import Path
from typing import Unpack

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import Spec, notices, stream
from dataeff_core.catalog import Choice, Given, parameters
from dataeff_core.fitting import SelectorRunner
from dataeff_core.planning import ask
from dataeff_core.store import DEFAULTS
from dataeff_own_data.applying.contact_sheet import (
    MOST_IMAGES,
    SIDE,
    require_no_other_picture,
    save_contact_sheet,
)
from dataeff_own_data.applying.copies import find_copies
from dataeff_own_data.applying.list_columns import with_details
from dataeff_own_data.applying.output_files import Rows, require_list_name, write_rows
from dataeff_own_data.applying.predictor import guesses_for
from dataeff_own_data.applying.setting import DatasetLike, LearnerLike, Options, Setting, choose_one, guarded
from dataeff_own_data.reading.new_items import LabellableData

_MOST_CANDIDATES = 20_000


def suggest(
    dataset: DatasetLike,
    learner: LearnerLike = None,
    selector: Given | type | None = None,
    n: int = 20,
    *,
    random_share: float | None = None,
    out: str | Path | None = None,
    **options: Unpack[Options],
) -> Rows:
    """Return `n` rows to fill in: an `item`, an empty `label`, a `guess`, and what it was `chosen_by`.

    `random_share` of them are drawn at random, since only such labels can estimate a score: by default a
    third, if `n` is above 3. No two are copies. A text or a table's cells follow. For images, a contact
    sheet goes beside `out`, as .png.
    """
    random_share = (n > 3) / 3 if random_share is None else random_share
    if n < 1 or not 0 <= random_share <= 1:
        raise InputError(
            f"Ask for one or more items, and a random share from 0 to 1; not {n} and {random_share:g}."
        )
    setting = Setting.of(dataset, learner, options)
    if out is not None:
        require_list_name(Path(out), setting.files)
    data, items = setting.data, setting.unlabelled("Put some beside the labelled ones.")
    if (sheet := Path(out).with_suffix(".png") if out and data.inputs == "images" else None) is not None:
        require_no_other_picture(sheet)
    chooser = choose_one(setting.method.catalog, "selector", selector) if selector else _suited(setting)
    if reason := ask(chooser, chooser.traits.cannot_take, data.info()):
        raise InputError(f"{chooser} cannot be used on {setting.dataset}: {reason}.")
    candidates = _candidates(setting, items.images, n)
    if n > len(candidates):
        notices.warning("Only %d different items have no label.", n := len(candidates))
    is_random = np.diff(np.rint(np.arange(n + 1) * random_share)) > 0  # spread out, should one stop early
    drawn, rest = np.split(candidates, [is_random.sum()])
    places = np.empty(n, np.int64)
    places[is_random] = drawn
    if count := n - len(drawn):
        places[~is_random] = rest[_choose(setting, chooser, items.images[rest], count)]
    names, guesses = items.names[places].tolist(), guesses_for(setting, items.images[places])
    choosers = [DEFAULTS["selector"] if at_random else chooser.entry.name for at_random in is_random]
    listed = [
        {"item": name, "label": "", "guess": guess, "chosen_by": by}
        for name, guess, by in zip(names, guesses, choosers, strict=True)
    ]
    rows = Rows(with_details(listed, data, items.images[places]))
    if out is not None:
        write_rows(Path(out), rows, setting.files)
    if sheet is not None:
        if n > MOST_IMAGES:
            notices.warning("The contact sheet shows the first %d.", MOST_IMAGES)
        shown = names[:MOST_IMAGES]
        preview = data.preview if isinstance(data, LabellableData) else None
        pictures = preview(shown, SIDE) if preview else items.images[places]
        require_no_other_picture(sheet)
        save_contact_sheet(sheet, shown, pictures)
    return rows


def _candidates(setting: Setting, items: Array, n: int) -> Array:
    """Return places in random order, one for each set of copies. Those of labelled items only fill up."""
    known = setting.labelled.items
    # A new order in each round, or items that nobody can label would return in every list.
    order = stream(setting.seed, "suggest", len(known)).permutation(len(items))[: max(n, _MOST_CANDIDATES)]
    is_known, is_repeat = find_copies(
        np.concatenate([known, items[order]]), len(known), setting.method.inputs
    )
    fresh = order[~is_known & ~is_repeat]
    return np.concatenate([fresh, order[is_known & ~is_repeat][: max(0, n - len(fresh))]])


def _choose(setting: Setting, chooser: Choice, items: Array, count: int) -> Array:
    known, classes = setting.labelled, setting.data.classes
    pool, names = np.concatenate([known.items, items]), [*classes, "", ""][: max(2, len(classes))]
    runner = SelectorRunner(
        chooser.instance, setting.method.fitter, pool, names, setting.seed_for("selector")
    )
    return guarded(chooser, runner.choose, np.arange(len(known)), known, count) - len(known)


def _suited(setting: Setting) -> Choice:
    info = setting.data.info()
    for name, entry in setting.method.catalog.entries["selector"].items():
        if not any(parameter.required for parameter in parameters(entry.cls).values()):
            choice = entry.choose(Spec(name))
            if ask(choice, choice.traits.suits, info):
                notices.warning("The selector %s chooses; -s names another.", name)
                return choice
    return choose_one(setting.method.catalog, "selector", DEFAULTS["selector"])
