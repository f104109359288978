"""Writes a model to one file.

A learner or a head that gives its state is saved as that. For any other head the file holds the features,
and for any other learner the items, to which it is fitted again on loading.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs

from dataeff_core import Array
from dataeff_core.base import notices
from dataeff_core.fitting import FitRequest, Prior
from dataeff_core.frozen import FrozenModel
from dataeff_core.store import write_output
from dataeff_own_data.applying import model_file
from dataeff_own_data.applying.held_out import group_numbers
from dataeff_own_data.applying.model_file import Description, Holds, packed, prefixed
from dataeff_own_data.applying.saved_entry import SavedEntry
from dataeff_own_data.applying.spot_checks import made_up_items, sample_answers
from dataeff_own_data.applying.user_model import UserModel


def save_model(model: UserModel, path: Path, input_files: Iterable[Path]) -> None:
    """Write the model, and say what of the data the file holds."""
    fit, frozen, setup = model.fit, model.fit.frozen, model.fit.setup
    holds: Holds = "state" if fit.state is not None else "features" if frozen else "items"
    arrays = _common_arrays(model)
    if frozen:
        arrays |= _encoding_arrays(model, frozen)

    request = None
    if fit.state is not None:
        arrays |= prefixed("state", fit.state)
    elif frozen:
        request = _head_request(frozen)
        arrays |= _request_arrays(request, frozen.task.guesses)
        if frozen.task.class_features is not None:
            arrays["class_features"] = frozen.task.class_features
    else:
        assert model.training
        request = model.training.request
        arrays |= _request_arrays(request, request.prior.guesses_for(request.unlabelled, request.classes))
        arrays["trusted"] = model.training.tested
        if hasattr(fit.trained.model, "network_weights"):
            arrays |= prefixed("weights", fit.trained.model.network_weights())
    if request:
        arrays["answers"] = sample_answers(model.problem, fit, request, holds_features=holds == "features")
    if holds != "items":  # from its items, a loaded model can work these out
        arrays |= prefixed("held_out", _fields(model.held_out()))

    description = Description(
        format=model_file.FORMAT,
        learner=SavedEntry.of(setup.learner),
        regularizer=SavedEntry.of(setup.regularizer),
        inputs=setup.inputs,
        classes=model.classes,
        target=str(model.problem.target),
        notation=attrs.asdict(model.problem.notation),
        seed=request.seed if request else 0,
        reader_kind=next(kind for kind, cls in model_file.READERS.items() if isinstance(model.reader, cls)),
        reader=attrs.asdict(model.reader),
        holds=holds,
        has_encoder=frozen is not None,
        descriptions=dict(request.prior.descriptions) if request else {},
        columns=request.prior.columns if request else (),
        folds=model.training.folds if model.training else 0,
        renumber=request.renumber if request else False,
        expects_words=model.familiarity.expects_words,
    )
    write_output(path, model_file.as_bytes(description, arrays), input_files)
    notices.warning("%s holds %s.", path, _what_it_holds(model, holds, request))
    if "script" in description.learner.package.split("+"):
        notices.warning(
            "%s holds no code. Load it by load_model(path, learner=...), with the same learner.", path
        )


def _fields(instance: Any) -> dict[str, Array]:
    fields = attrs.asdict(instance, recurse=False) if instance else {}
    return {name: values for name, values in fields.items() if values is not None}


def _common_arrays(model: UserModel) -> dict[str, Array]:
    familiarity = model.familiarity
    arrays = {"classes": model.problem.label_values, "known_classes": model.fit.trained.known_classes}
    arrays |= prefixed("calibration", model.problem.calibration_state)
    arrays |= prefixed("novelty.features", _fields(familiarity.in_features))
    arrays |= prefixed("novelty.images", _fields(familiarity.in_images))
    arrays |= prefixed("novelty.wording", _fields(familiarity.in_wording))
    if familiarity.spread is not None:
        arrays["novelty.spread"] = familiarity.spread
    return arrays


def _encoding_arrays(model: UserModel, frozen: FrozenModel) -> dict[str, Array]:
    arrays = prefixed("encoding", frozen.encoding.state)
    items = model.made_up_items
    if model.training:
        train, pool = model.training.request.train, model.training.request.unlabelled
        examples = train.items if pool is None else pool
        items = made_up_items(examples[:1], model.fit.setup.inputs) if len(examples) else None
    if items is not None:
        arrays |= packed("made_up_items", items)
        arrays["made_up_features"] = model.fit.encode(items)
    return arrays


def _head_request(frozen: FrozenModel) -> FitRequest:
    """Return what the head was fitted to. Its items are features."""
    task = frozen.task
    descriptions = dict(zip(task.classes, task.descriptions, strict=True))
    prior = Prior(descriptions=descriptions, columns=task.columns)
    return FitRequest(task.train, task.classes, task.seed, unlabelled=task.unlabelled, prior=prior)


def _request_arrays(request: FitRequest, guesses: Array | None) -> dict[str, Array]:
    train = request.train
    arrays = {"labels": train.labels, "rows": train.rows, **packed("items", train.items)}
    if train.groups is not None:
        arrays["groups"] = group_numbers(train)
    if request.unlabelled is not None:
        arrays |= packed("pool", request.unlabelled)
    if guesses is not None:
        arrays["guesses"] = guesses
    return arrays


def _what_it_holds(model: UserModel, holds: Holds, request: FitRequest | None) -> str:
    """Return the rest of the sentence that tells a user what they hand over with the file."""
    setup = model.fit.setup
    has_texts = setup.inputs in ("texts", "rows")
    content = "the features" if has_texts or setup.learner.traits.pretrained else "the values"
    if setup.inputs == "rows":
        content = "the numbers and the texts' features"
    if request is None:
        if model.familiarity.in_features is None:
            return "what was fitted, and none of your items"
        absent = "no text and no unlabelled item" if has_texts else "no unlabelled item"
        return f"what was fitted, and the labels and {content} of your labelled items, but {absent}"

    items = f"your {len(request.train):,} labelled items"
    if request.unlabelled is not None:
        items += f" and of a pool of {len(request.unlabelled):,} with the unlabelled ones"
    if holds == "items":
        content = "a full copy"
    return f"{content} of {items}, since {setup.learner} is made anew from them on loading"
