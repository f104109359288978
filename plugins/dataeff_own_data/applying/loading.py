"""Reads a saved model of any format."""

from pathlib import Path

import attrs
import cattrs
import numpy as np

from dataeff_core import Array, Samples, Task
from dataeff_core.base import notices
from dataeff_core.catalog import Catalog
from dataeff_core.contract import TARGETS, item_keys
from dataeff_core.execution import available_devices
from dataeff_core.fitting import FitRequest, Prior, TrainedModel
from dataeff_core.frozen import Encoding, FrozenModel
from dataeff_own_data.applying import model_file, spot_checks
from dataeff_own_data.applying.familiarity import Familiarity
from dataeff_own_data.applying.held_out import HeldOut, cross_validate
from dataeff_own_data.applying.learner_setup import Fit, FittedHead, LearnerSetup, guarded
from dataeff_own_data.applying.model_file import Arrays, Description, reporting_damage, under, unpacked
from dataeff_own_data.applying.novelty import FeatureNovelty, ImageNovelty, WordingNovelty
from dataeff_own_data.applying.problems import PROBLEMS
from dataeff_own_data.applying.problems.problem import Problem
from dataeff_own_data.applying.saved_entry import SavedEntry
from dataeff_own_data.applying.setting import LearnerLike
from dataeff_own_data.applying.training import Training
from dataeff_own_data.applying.user_model import UserModel
from dataeff_own_data.reading import NOTATIONS


def read_model(path: Path, *, learner: LearnerLike, device: str, plugins: tuple[Path, ...]) -> UserModel:
    """Return the model in this file, after checking that it still answers as it did."""
    saved, arrays = model_file.read(path)
    with reporting_damage(path):
        problem = PROBLEMS[saved.target](
            classes=saved.classes,
            label_values=arrays["classes"],
            notation=cattrs.structure(saved.notation, NOTATIONS[saved.target]),
        )
    catalog = Catalog(plugins)
    setup = LearnerSetup(
        learner=saved.learner.find(catalog, "learner", learner, path, saved.format, problem.target),
        regularizer=saved.regularizer.find(catalog, "regularizer", None, path, saved.format, problem.target),
        device=available_devices(device)[0],
        inputs=saved.inputs,
    )
    with reporting_damage(path):
        if saved.format == 1:
            _require_format_1_whole(saved, arrays, setup)
        reader = cattrs.structure(saved.reader, model_file.READERS[saved.reader_kind])
        request = None if saved.holds == "state" else _request(saved, arrays)

    training = None
    if request is None:
        fit = guarded(setup.learner, _restored_fit, setup, saved, arrays)
    elif saved.holds == "features":
        fit = guarded(setup.learner, _fit_on_features, setup, request, arrays)
    else:
        fit = setup.fit(attrs.evolve(request, weights=under("weights", arrays) or None), use_state=False)
        training = Training(setup=setup, request=request, tested=arrays["trusted"], folds=saved.folds)

    if saved.format > 1 and fit.frozen:
        _check_encoder(path, saved.learner, fit, arrays)
    held_out = HeldOut(**under("held_out", arrays)) if saved.holds != "items" else None
    if request:
        _check_new_fit(path, saved, problem, fit, request, arrays)
    if request and held_out and saved.format == 1:
        held_out = _format_1_held_out(path, saved.learner, setup, request, held_out)
    return UserModel(
        problem=problem.with_calibration(under("calibration", arrays)),
        reader=reader,
        fit=fit,
        training=training,
        saved_held_out=held_out,
        saved_familiarity=_familiarity(saved, arrays)
        if saved.format > 1
        else _format_1_familiarity(fit, arrays),
        made_up_items=unpacked("made_up_items", arrays),
    )


def _request(saved: Description, arrays: Arrays) -> FitRequest:
    items, pool = unpacked("items", arrays), unpacked("pool", arrays)
    guesses = {}
    if "guesses" in arrays and pool is not None:
        pairs = zip(item_keys(pool), arrays["guesses"].tolist(), strict=True)
        guesses = {key: saved.classes[guess] for key, guess in pairs if guess >= 0}
    return FitRequest(
        train=Samples(items, arrays["labels"], groups=arrays.get("groups"), rows=arrays["rows"]),
        classes=saved.classes,
        seed=saved.seed,
        unlabelled=pool,
        renumber=saved.renumber,
        prior=Prior(descriptions=saved.descriptions, columns=saved.columns, guesses=guesses),
    )


def _restored_fit(setup: LearnerSetup, saved: Description, arrays: Arrays) -> Fit:
    learner, state, known = setup.learner.instance, under("state", arrays), arrays["known_classes"]
    no_samples = Samples(np.empty((0, 0), np.float32), TARGETS[saved.target].no_labels(len(saved.classes)))
    if saved.has_encoder:
        head = FittedHead(learner.head_learner.restore(state))
        model = FrozenModel(_encoding(setup, arrays), head, Task(no_samples, None, n_classes=len(known)))
    else:
        model = learner.restore(state)
    trained = _trained(setup, model, no_samples, len(saved.classes), known)
    return Fit(setup=setup, trained=trained, state=state)


def _fit_on_features(setup: LearnerSetup, request: FitRequest, arrays: Arrays) -> Fit:
    [candidate] = setup.fitter.candidates
    known = arrays.get("known_classes", np.arange(len(request.classes)))
    classes = tuple(request.classes[number] for number in known)
    task = Task(
        train=request.train,
        validation=None,
        n_classes=len(classes),
        seed=request.seed,
        device=setup.device,
        regularizer=candidate.regularizer,
        unlabelled=request.unlabelled,
        classes=classes,
        descriptions=request.prior.descriptions_of(classes),
        class_features=arrays.get("class_features"),
        guesses=arrays.get("guesses"),
        columns=request.prior.columns,
    )
    model = FrozenModel(_encoding(setup, arrays), candidate.learner.head_learner, task)
    return Fit(setup=setup, trained=_trained(setup, model, request.train, len(request.classes), known))


def _encoding(setup: LearnerSetup, arrays: Arrays) -> Encoding:
    setup.learner.note_code()
    encoding: Encoding = setup.learner.instance.restored_encoding(under("encoding", arrays), setup.device)
    return encoding


def _trained(
    setup: LearnerSetup, model: object, train: Samples, n_classes: int, known: Array
) -> TrainedModel:
    return TrainedModel(
        model,
        train=train,
        n_classes=n_classes,
        known_classes=known,
        inputs=setup.inputs,
        transductive=setup.learner.traits.transductive,
    )


def _familiarity(saved: Description, arrays: Arrays) -> Familiarity:
    features, images, wording = (
        under(f"novelty.{name}", arrays) for name in ("features", "images", "wording")
    )
    return Familiarity(
        in_features=FeatureNovelty(**features) if features else None,
        in_images=ImageNovelty(**images) if images else None,
        in_wording=WordingNovelty(**wording) if wording else None,
        spread=arrays.get("novelty.spread"),
        expects_words=saved.expects_words,
    )


def _check_encoder(path: Path, saved: SavedEntry, fit: Fit, arrays: Arrays) -> None:
    """Refuse an encoder that has been revised, unless it still gives the same features."""
    now = SavedEntry.of(fit.setup.learner)
    is_revised = now.encoder_revision != saved.encoder_revision
    if not is_revised and now.code == saved.code:
        return
    items = unpacked("made_up_items", arrays)
    if items is None and not is_revised:
        notices.warning("The code of %s has changed since %s was saved; so may its answers.", now.text, path)
    elif items is None or not spot_checks.features_agree(arrays["made_up_features"], fit.encode(items)):
        raise saved.refusal(path, "has been revised, and gives other features")


def _check_new_fit(
    path: Path, saved: Description, problem: Problem, fit: Fit, request: FitRequest, arrays: Arrays
) -> None:
    """Compare a learner that was fitted again with the answers in the file, and say what has changed."""
    if saved.format > 1:
        answers = spot_checks.sample_answers(problem, fit, request, holds_features=saved.holds == "features")
        answers_agree = spot_checks.answers_agree(arrays["answers"], answers)
    elif "answers" in arrays:
        labels, _ = fit.classify(request.train.items[: spot_checks.CHECKED_ITEMS])
        answers_agree = np.array_equal(arrays["answers"], labels)
    else:
        answers_agree = True

    for before, choice in [(saved.learner, fit.setup.learner), (saved.regularizer, fit.setup.regularizer)]:
        now = SavedEntry.of(choice)
        if now.revision != before.revision:
            change = f"has been revised, from {before.revision} to {now.revision}"
            if saved.format > 1 and not answers_agree:
                raise before.refusal(path, f"{change}, and answers differently")
            notices.warning(
                "Since %s was saved, %s %s. It was fitted again with today's.", path, choice, change
            )
        elif now.code != before.code:
            notices.warning(
                "The code of %s has changed since %s was saved; so may its answers.", choice, path
            )
    if not answers_agree:
        notices.warning("%s does not answer here quite as it did where it was saved.", path)


def _require_format_1_whole(saved: Description, arrays: Arrays, setup: LearnerSetup) -> None:
    """Look for each array that such a file must have, since it has no list of them."""
    required = ["labels", "rows"]
    if saved.holds == "features":
        required += [f"held_out.{name}" for name in ("labels", "guesses", "probabilities", "groups")]
    else:
        required += ["trusted", "answers"]
    if saved.inputs == "images":
        required.append("statistics")
    missing = [name for name in required if name not in arrays]
    uses_pool = setup.uses_unlabelled if saved.holds == "items" else setup.learner.uses_unlabelled
    if uses_pool and unpacked("pool", arrays) is None:
        missing.append("pool")
    if missing:
        raise ValueError(f"its array {missing[0]} is missing")


def _format_1_held_out(
    path: Path, saved: SavedEntry, setup: LearnerSetup, request: FitRequest, held_out: HeldOut
) -> HeldOut:
    """Return held-out answers by today's head, if that is another and the file tells which labels to test."""
    head, train = setup.learner.parts[1], request.train
    is_revised = str(setup.learner.identity["revision"]) != saved.revision
    if not is_revised:
        has_changed = getattr(head.instance, "differs_from_format_1", None)
        if not (has_changed and has_changed(train.labels)):
            return held_out
        notices.warning(
            "Since %s was saved, %s has been revised. It was fitted again with today's.", path, head
        )
    if len(held_out.labels) < len(train):
        return held_out
    of_head = attrs.evolve(setup, learner=head, inputs="vectors")
    return cross_validate(of_head, request, np.ones(len(train), bool), folds=5, for_score=False)


def _format_1_familiarity(fit: Fit, arrays: Arrays) -> Familiarity | None:
    """Return the familiarity of a frozen learner, whose file has features in place of items."""
    if not fit.frozen or "trusted" in arrays:
        return None
    references = Familiarity.references(fit.trained.train)
    return Familiarity(
        in_features=FeatureNovelty.of(references.items, references.labels),
        in_images=ImageNovelty(*arrays["statistics"]) if "statistics" in arrays else None,
    )
