"""The file of a saved model: an .npz of plain arrays, of which `model` holds a description as JSON.

Loading unpickles nothing. A frozen learner's head is fitted again to its saved features, a network gets its
saved weights, and any other learner is fitted again to its saved items.
"""

import io
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import cattrs
import numpy as np

from dataeff_core import Array, InputError, Samples, Task
from dataeff_core.base import Spec, notices, parse
from dataeff_core.catalog import Catalog, Choice
from dataeff_core.contract import as_items, kind_of, loaded
from dataeff_core.data import read_npz
from dataeff_core.execution import available_devices
from dataeff_core.fitting import FitRequest, TrainedModel
from dataeff_core.frozen import Encoding, FrozenModel
from dataeff_core.planning import ask
from dataeff_core.store import write_output
from dataeff_own_data.applying.predictor import NewItems, Predictor
from dataeff_own_data.applying.setting import LearnerLike, Method, choose_one, guarded
from dataeff_own_data.applying.trust import HeldOut
from dataeff_own_data.reading.columns import TableReader
from dataeff_own_data.reading.readers import ArrayReader, PictureReader, Reader, TextReader

FORMAT = 1
_READERS = {
    "other": Reader,
    "arrays": ArrayReader,
    "pictures": PictureReader,
    "texts": TextReader,
    "table": TableReader,
}
_CHECKED_ITEMS = 50


@attrs.frozen
class _SavedEntry:
    """A learner or a regularizer. `weights` and `code` are digests of its weights and its plugin file."""

    text: str
    package: str
    revision: str
    weights: str | None
    code: str | None

    @classmethod
    def of(cls, choice: Choice) -> "_SavedEntry":
        [spec], origin = parse(str(choice), [choice.entry.name]), choice.entry.origin
        pinned: dict[str, str] = getattr(choice.instance, "pinned", dict)()
        text, revision = str(Spec(spec.name, {**spec.params, **pinned})), str(choice.identity["revision"])
        files = [o.digest for o in choice.origins if o.file]
        weights = ask(choice, choice.traits.weights_digest, True)
        return cls(text, origin.package, revision, weights, " ".join(dict.fromkeys(files)) or None)

    def choose(self, catalog: Catalog, kind: str, given: Any, path: Path) -> Choice:
        try:
            choice = choose_one(catalog, kind, self.text if given is None else given)
        except InputError as error:
            raise InputError(
                f"{path} needs the {kind} {self.text}, from {self.package}. Install that, or give its "
                f"file with --plugin, or in Python give learner=. {error}"
            ) from None
        now = _SavedEntry.of(choice)
        if given is not None and now.text.partition("(")[0] != self.text.partition("(")[0]:
            raise InputError(f"{path} was fitted with {self.text}, not {choice}.")
        if (now.revision, now.weights) != (self.revision, self.weights):
            revised = f"been revised, from {self.revision} to {now.revision}"
            change = "other weights" if now.revision == self.revision else revised
            raise InputError(
                f"Since {path} was saved, {self.text} has {change}. "
                f"Fit the model again, or install {self.package} as it was."
            )
        if now.code != self.code:
            notices.warning(
                "The code of %s has changed since %s was saved; so may its answers.", choice, path
            )
        return choice


@attrs.frozen
class _Description:
    format: int
    learner: _SavedEntry
    regularizer: _SavedEntry
    inputs: str
    classes: tuple[str, ...]
    seed: int
    reader_kind: str
    reader: dict[str, Any]


def save_model(predictor: Predictor, path: Path) -> None:
    """Write the predictor to one file."""
    method, model, request, new = predictor._method, predictor.model, predictor._request, predictor._new
    pairs = itertools.product(method.learner.candidates(), method.regularizer.candidates())
    place = [candidate.settings for candidate in method.fitter.candidates].index(predictor._trained.settings)
    (_, learner), (_, regularizer) = list(pairs)[place]  # what tuning chose
    arrays: dict[str, Any] = {"classes": predictor.classes_}
    is_frozen = type(model) is FrozenModel and model.encoding.encoder is learner.instance
    is_frozen = is_frozen and type(model.encoding) is Encoding
    if is_frozen and model.head is learner.instance.head_learner:
        train, pool, seed = model.task.train, model.task.unlabelled, model.task.seed
        arrays |= {"centre": model.encoding.centre, "scale": model.encoding.scale}
        arrays |= {f"held_out.{k}": v for k, v in attrs.asdict(predictor._held_out, recurse=False).items()}
    else:
        train, pool, seed = request.train, request.unlabelled, request.seed
        arrays |= {"trusted": predictor._trusted, "answers": _answers(method, predictor._trained)}
        if hasattr(model, "network_weights"):
            arrays |= {f"weights.{name}": values for name, values in model.network_weights().items()}
    arrays |= {"labels": train.labels, "rows": train.rows, **dict(_packed("items", train.items))}
    arrays |= {} if train.groups is None else {"groups": np.unique(train.groups, return_inverse=True)[1]}
    arrays |= {} if predictor._statistics is None else {"statistics": predictor._statistics}
    arrays |= {} if pool is None else dict(_packed("pool", pool))
    kind = next(name for name, cls in reversed(_READERS.items()) if isinstance(new.reader, cls))
    entries = _SavedEntry.of(learner), _SavedEntry.of(regularizer)
    description = _Description(
        FORMAT, *entries, method.inputs, predictor.classes, seed, kind, attrs.asdict(new.reader)
    )
    np.savez_compressed(content := io.BytesIO(), model=_as_json(attrs.asdict(description)), **arrays)
    write_output(path, content.getvalue(), new.setting.files if new.setting else ())
    if new.read_new:
        notices.warning(
            "%s does not hold how this dataset reads new inputs. Give it items like its own.", path
        )
    if "script" in entries[0].package.split("+"):
        notices.warning(
            "%s holds no code. Load it by load_model(path, learner=...), with the same learner.", path
        )


def load_model(
    path: str | Path, *, learner: LearnerLike = None, device: str = "cpu", plugins: Iterable[str | Path] = ()
) -> Predictor:
    """Read a model that `fit` or `Predictor.save` wrote. `learner` supplies one that no plugin has."""
    path, catalog = Path(path).expanduser(), Catalog(plugins)
    try:
        arrays = read_npz(path, read_npz(path, ())[1])[0]
        found = json.loads(arrays["model"].tobytes())
        if found["format"] <= FORMAT:
            saved = cattrs.structure(found, _Description)
            reader: Reader = cattrs.structure(saved.reader, _READERS[saved.reader_kind])
            train = Samples(
                _unpacked("items", arrays), arrays["labels"], arrays.get("groups"), arrays["rows"]
            )
            request = FitRequest(train, saved.classes, saved.seed, unlabelled=_unpacked("pool", arrays))
            trusted = HeldOut(**_under("held_out", arrays)) if "scale" in arrays else arrays["trusted"]
            classes, last = arrays["classes"], arrays["centre" if "scale" in arrays else "answers"]
    except Exception as error:  # what a damaged archive makes zipfile raise has no bounds
        what = "is damaged, or is not a saved model" if path.exists() else "does not exist"
        raise InputError(f"{path} {what}. ({type(error).__name__}: {error})") from None
    if found["format"] > FORMAT:
        raise InputError(
            f"{path} has format {found['format']}, and this dataeff reads up to {FORMAT}. Upgrade it."
        )
    choices = (
        saved.learner.choose(catalog, "learner", learner, path),
        saved.regularizer.choose(catalog, "regularizer", None, path),
    )
    method = Method(catalog, *choices, available_devices(device)[0], saved.inputs)
    if "scale" in arrays:
        trained = guarded(method.learner, _with_features, method, request, last, arrays["scale"])
    else:
        trained = method.fit(attrs.evolve(request, weights=_under("weights", arrays)))
        if not np.array_equal(_answers(method, trained), last):
            notices.warning("%s does not answer here quite as it did where it was saved.", path)
    return Predictor(
        saved.classes,
        trained.model,
        classes_=classes,
        method=method,
        trained=trained,
        new=NewItems(catalog, reader),
        request=request,
        trusted=trusted,
        statistics=arrays.get("statistics"),
    )


def _with_features(method: Method, request: FitRequest, centre: Array, scale: Array) -> TrainedModel:
    [candidate], count = method.fitter.candidates, len(request.classes)
    encoding = Encoding.of(candidate.learner, method.device, np.empty(0, object))
    encoding = attrs.evolve(encoding, centre=centre, scale=scale) if scale.ndim else encoding
    task = Task(request.train, None, count, request.seed, method.device, candidate.regularizer)
    task = attrs.evolve(task, unlabelled=request.unlabelled, classes=tuple(request.classes))
    model = FrozenModel(encoding, candidate.learner.head_learner, task)
    return TrainedModel(
        model, task.train, count, np.arange(count), method.inputs, method.learner.traits.transductive
    )


def _answers(method: Method, trained: TrainedModel) -> Array:
    return guarded(method.learner, trained.classify, trained.train.items[:_CHECKED_ITEMS])[0]


def _as_json(value: Any) -> Array:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def _packed(name: str, items: Array) -> Iterator[tuple[str, Any]]:
    """Yield arrays that need no pickle: texts become JSON, and other objects an array each."""
    items = loaded(items)
    if not items.dtype.hasobject:
        yield name, items
    elif kind_of(items) == "texts":
        yield f"{name}_json", _as_json(items.tolist())
    else:
        yield from ((f"{name}.{n}", np.void(i) if isinstance(i, bytes) else i) for n, i in enumerate(items))


def _unpacked(name: str, arrays: Mapping[str, Array]) -> Any:
    if f"{name}_json" in arrays:
        return as_items(json.loads(arrays[f"{name}_json"].tobytes()))
    each = [item.tobytes() if item.dtype.kind == "V" else item for item in _under(name, arrays).values()]
    return np.fromiter(each, object) if each else arrays.get(name)
