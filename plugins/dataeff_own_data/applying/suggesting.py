"""`suggest`: which unlabelled items to label next."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np

from dataeff_core import Array, Data, InputError, Samples
from dataeff_core.base import Spec, notices, stream
from dataeff_core.catalog import Choice, Given, parameters
from dataeff_core.fitting import Prior, SelectorRunner
from dataeff_core.planning import ask, refusal
from dataeff_core.store import DEFAULTS, write_output
from dataeff_own_data.applying import contact_sheet
from dataeff_own_data.applying.copies import find_copies
from dataeff_own_data.applying.learner_setup import choose_one, guarded
from dataeff_own_data.applying.list_columns import with_details
from dataeff_own_data.applying.new_inputs import NewInputs
from dataeff_own_data.applying.output_files import Rows, require_list_name, write_rows
from dataeff_own_data.applying.setting import DatasetLike, FitOptions, LearnerLike, Setting
from dataeff_own_data.applying.user_model import UserModel
from dataeff_own_data.reading import LabellableData
from dataeff_own_data.reading.wording import counted

_AT_RANDOM, _BY_FINDING = DEFAULTS["selector"], "find"
_MOST_CANDIDATES = 20_000
_CANDIDATES_FOR_EACH_FIND = 100


def suggest(
    dataset: DatasetLike,
    learner: LearnerLike = None,
    selector: Given | type | None = None,
    n: int = 20,
    *,
    random_share: float | None = None,
    find: str | int | None = None,
    out: str | Path | None = None,
    **options: Unpack[FitOptions],
) -> Rows:
    """Return `n` rows to fill in: an `item`, an empty `label`, a `guess`, and what it was `chosen_by`.

    `find` names a class or a tag, and lists its likeliest items in place of a selector's choice.
    `random_share` of the rows are drawn at random, since only such labels can estimate a score: by default a
    third, or none with `find` or an `n` below 4. No two are copies. A text or a table's cells follow. For
    images, a contact sheet goes beside `out`, as .png.
    """
    if random_share is None:
        random_share = 1 / 3 if n > 3 and find is None else 0
    if n < 1 or not 0 <= random_share <= 1:
        raise InputError(
            f"Ask for one or more items, and a random share from 0 to 1; not {n} and {random_share:g}."
        )
    if find is not None and selector:
        raise InputError("--find chooses the items itself. Leave out the selector.")
    setting = Setting.of(dataset, learner, options)
    data = setting.data
    items = NewInputs.of(setting).unlabelled("Put some beside the labelled ones.")
    sheet = Path(out).with_suffix(".png") if out is not None and data.inputs == "images" else None
    if out is not None:
        require_list_name(Path(out), setting.files)
    if sheet:
        contact_sheet.require_no_other_picture(sheet)
    if find is None:
        chooser = _selector(setting, selector)
    else:
        setting.require_fittable()
        wanted = setting.problem.number_to_find(find)
    model = None if setting.problem.obstacle_to_fitting(setting) else UserModel.of(setting)

    # A new order in each round, or items that nobody can label would return in every list.
    shuffled = stream(setting.seed, "suggest", len(setting.labelled)).permutation(len(items.images))
    candidates = _distinct(setting, items.images, shuffled[: max(n, _MOST_CANDIDATES)], n)
    if n > len(candidates):
        n = len(candidates)
        notices.warning("The list has only %s, since no other lacks a label.", counted(n, "different item"))
    is_random = np.diff(np.rint(np.arange(n + 1) * random_share)) > 0  # spread out, should one stop early
    drawn, rest = np.split(candidates, [is_random.sum()])
    places = np.empty(n, np.int64)
    places[is_random] = drawn
    n_chosen = n - len(drawn)
    if n_chosen and find is None:
        places[~is_random] = rest[_choose(setting, chooser, items.images[rest], n_chosen)]
    elif n_chosen and model:
        likeliest = _likeliest(setting, model, wanted, items.images, drawn, n_chosen)
        places[~is_random] = np.r_[likeliest, rest[~np.isin(rest, likeliest)]][:n_chosen]

    names, listed_items = items.names[places].tolist(), items.images[places]
    guesses = model.problem.answer_columns(model.classify(listed_items))["label"] if model else [""] * n
    chosen_by = chooser.entry.name if find is None else _BY_FINDING
    listed = [
        {"item": name, "label": "", "guess": guess, "chosen_by": _AT_RANDOM if at_random else chosen_by}
        for name, guess, at_random in zip(names, guesses, is_random, strict=True)
    ]
    rows = Rows(with_details(listed, data, listed_items))
    if out is not None:
        write_rows(Path(out), rows, setting.files)
        setting.problem.explain_how_to_label()
    if sheet:
        _write_contact_sheet(sheet, data, names, listed_items)
    return rows


def _distinct(setting: Setting, items: Array, places: Array, n: int) -> Array:
    """Keep the first of each set of copies among these places. Copies of labelled items only fill up to n."""
    known = setting.labelled.items
    joined = np.concatenate([known, items[places]])
    copies_known, copies_earlier = find_copies(joined, len(known), setting.setup.inputs)
    fresh, spare = places[~copies_known & ~copies_earlier], places[copies_known & ~copies_earlier]
    return np.concatenate([fresh, spare[: max(0, n - len(fresh))]])


def _likeliest(setting: Setting, model: UserModel, wanted: int, items: Array, drawn: Array, n: int) -> Array:
    """Return the places of distinct items, the likeliest of the wanted class first, but for those `drawn`."""
    _, probabilities = model.classify(items)
    chances = model.require(probabilities)[:, wanted]
    is_unseen = not setting.data.target.counts(setting.labelled.labels, len(model.classes))[wanted]
    needs_labels = setting.setup.learner.traits.needs_labels and not setting.learns_from_guesses
    if not chances.any() or (is_unseen and needs_labels):
        name = f"{model.problem.singular} {model.classes[wanted]!r}"
        raise InputError(f"The {name} has no label yet. Label one item of it first.")
    order = np.argsort(-chances, kind="stable")
    order = order[~np.isin(order, drawn)][: _CANDIDATES_FOR_EACH_FIND * n]
    distinct = _distinct(setting, items, np.r_[drawn, order], len(drawn) + n)
    return np.asarray(distinct[~np.isin(distinct, drawn)])


def _selector(setting: Setting, given: Given | type | None) -> Choice:
    chooser = choose_one(setting.catalog, "selector", given) if given else _suited_selector(setting)
    obstacle = refusal(setting.data.info(), chooser)
    if obstacle:
        raise InputError(f"{chooser} cannot be used on {setting.dataset}: {obstacle}.")
    return chooser


def _suited_selector(setting: Setting) -> Choice:
    info = setting.data.info()
    for name, entry in setting.catalog.entries["selector"].items():
        if any(parameter.required for parameter in parameters(entry.cls).values()):
            continue
        choice = entry.choose(Spec(name))
        if info.target in choice.traits.targets and ask(choice, choice.traits.suits, info):
            notices.warning("The selector %s chooses; -s names another.", name)
            return choice
    return choose_one(setting.catalog, "selector", _AT_RANDOM)


def _choose(setting: Setting, chooser: Choice, items: Array, count: int) -> Array:
    """Return the places of the items that the selector chooses."""
    known = _shown_to_selector(setting)
    n_unnamed = max(0, setting.data.target.fewest_classes - len(setting.data.classes))
    classes = [*setting.data.classes, *[""] * n_unnamed]
    runner = SelectorRunner(
        selector=chooser.instance,
        fitter=setting.setup.fitter,
        pool=np.concatenate([known.items, items]),
        classes=classes,
        seed=setting.seed_for("selector"),
        prior=Prior.of(setting.data),
    )
    return guarded(chooser, runner.choose, np.arange(len(known)), known, count) - len(known)


def _shown_to_selector(setting: Setting) -> Samples:
    """Return the labels that the selector may see.

    It avoids the surroundings of what it sees. A random label would then be tested in a hole, and the score
    would read too low. So it sees those only while the chosen ones are too few to make holes, or to go by.
    """
    is_random = setting.is_random
    if 2 * np.sum(~is_random) < np.sum(is_random):
        return setting.labelled
    return setting.labelled.select(~is_random)


def _write_contact_sheet(path: Path, data: Data, names: list[Any], images: Array) -> None:
    if len(names) > contact_sheet.MOST_IMAGES:
        notices.warning("The contact sheet shows the first %d.", contact_sheet.MOST_IMAGES)
    names = names[: contact_sheet.MOST_IMAGES]
    if isinstance(data, LabellableData) and data.preview:
        images = data.preview(names, contact_sheet.SIDE)
    write_output(path, contact_sheet.draw(names, images))
