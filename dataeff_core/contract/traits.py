"""What an entry may declare besides its one required method."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs

from dataeff_core.base.errors import InputError
from dataeff_core.contract.dataset import Data, DataInfo
from dataeff_core.contract.items import KNOWN_KINDS
from dataeff_core.contract.protocol import Point, Summary
from dataeff_core.contract.samples import Array
from dataeff_core.contract.targets import TARGETS

_EVERY_KIND = ("dataset", "learner", "regularizer", "protocol", "selector")


def _trait(default: Any, *, of: Sequence[str], types: Any = object, wanted: str = "") -> Any:
    """Declare a trait of these kinds of entries. `wanted` names its `types` in an error message."""
    return attrs.field(default=default, metadata={"kinds": of, "types": types, "wanted": wanted})


def _flag(default: bool, *, of: Sequence[str]) -> Any:
    return _trait(default, of=of, types=bool, wanted="True or False")


def _gives_none(*_: object) -> None:
    return None


def _method(*, of: Sequence[str]) -> Any:
    """Declare a method. Where an entry lacks it, a call gives None."""
    return _trait(_gives_none, of=of, types=Callable, wanted="a method")


@attrs.frozen(kw_only=True, eq=False)
class Traits:
    """What an entry may declare, each as an attribute, a property or a method of the same name."""

    # Any entry

    revision: int | float | str = _trait(1, of=_EVERY_KIND, types=int | float | str, wanted="a number")
    """The entry's version. Raising it starts new rows, and keeps the earlier results beside them."""
    title: str = _trait("", of=_EVERY_KIND)
    """A readable name for the web page. It is read from the class."""
    paper: str | tuple[str, ...] = _trait("", of=_EVERY_KIND)
    """Where the method was published, for the web page. It is read from the class, and is not inherited.

    The page links an "arXiv:ID", a "doi:ID" or an https address in it, and searches for a text with a year.
    """
    recorded_package: str = _trait("", of=_EVERY_KIND)
    """The package that the entry was in before it moved, so that its trials keep their ids.

    It is read from the class.
    """
    cannot_take: Callable[[DataInfo], str | None] = _method(
        of=["learner", "regularizer", "protocol", "selector"]
    )
    """Returns the reason why the entry is skipped on a dataset, or None."""
    targets: tuple[str, ...] = _trait(("class",), of=["learner", "protocol", "selector"])
    """The kinds of labels that the entry takes: "class", "number" or "tags". It is skipped on others."""
    params_for_check: Mapping[str, Any] = _trait(
        attrs.Factory(dict), of=_EVERY_KIND, types=Mapping, wanted="a dict"
    )
    """Parameters that make `check` quick, such as fewer epochs."""

    # Learners, and what works with them

    inputs: tuple[str, ...] = _trait(("images",), of=["learner"])
    """The kinds of items that the learner takes, such as "texts". One that takes "vectors" is also a head."""
    pretrained: bool | str | None = _trait(
        False,
        of=["learner", "regularizer", "selector"],
        types=bool | str | None,
        wanted="True, False or text that names the pre-training",
    )
    """Whether the entry was pre-trained on other data, or on what. Such rows get a table of their own."""
    layers: tuple[str, ...] = _trait((), of=["learner", "regularizer"])
    """The layers on which a learner lets a regularizer act, or those that a regularizer needs."""
    gives_features: bool = _trait(True, of=["learner"])
    """Whether the learner's model has `features`. If not, protocols that match features skip it."""
    needs_labels: bool = _flag(True, of=["learner"])
    """Whether the learner needs at least one label. If so, it is skipped at a curve's size 0."""
    uses_unlabelled: bool = _flag(False, of=["learner", "regularizer"])
    """Whether the entry reads `task.unlabelled`, on the tracks that have a pool."""
    uses_class_names: bool = _flag(False, of=["learner"])
    """Whether the learner also learns from the classes' names. Such rows get a table of their own."""
    uses_class_features: bool = _flag(False, of=["learner"])
    """Whether a head reads `task.class_features`. If it does not say, dataeff looks for that in its code.

    Under an encoder that gives them it uses the class names, and needs no labels unless it says so.
    """
    needs_class_features: bool = _flag(False, of=["learner"])
    """Whether a head cannot do without `task.class_features`. It is skipped where there are none."""
    transductive: bool = _flag(False, of=["learner"])
    """Whether the model adapts to the batch that it predicts.

    It then gets each test set whole, and its rows get a table of their own.
    """
    keeps_features: bool = _flag(True, of=["learner"])
    """Whether a frozen learner's features are cached. Say False if encoding is quicker than reading them."""
    weights_digest: Callable[[bool], str | None] = _method(of=["learner"])
    """Returns a digest of the outside weights that the learner loads, so that a change runs it again.

    Its argument says whether it may download them. If it may not and would have to, it returns "".
    """
    pinned: Callable[[], Mapping[str, Any] | None] = _method(of=["learner", "regularizer"])
    """Returns the parameters that make a saved model load the same outside weights, such as a commit."""
    image_side: Callable[[], int | None] = _method(of=["learner"])
    """Returns the side at which the learner wants images, where a dataset has them in any size."""
    flops_per_item: float = _trait(0, of=["learner"], types=int | float, wanted="a number")
    """The rough cost of encoding one item, so that a dry run can tell the time before it has the weights."""
    pool_features: Callable[[Array, int, str], Array | None] = _method(of=["learner"])
    """Returns features for selectors without any label, given the pool, the number of classes and device."""

    # Protocols

    summary: Summary = _trait(Summary(), of=["protocol"], types=Summary, wanted="a dataeff_core.Summary")
    """How reports read the protocol's metrics."""
    needs: Literal["features", "layers"] | None = _trait(
        None, of=["protocol"], types=str | None, wanted="text"
    )
    """What the protocol needs of a learner. Those without it are skipped."""
    selects: bool = _trait(False, of=["protocol"])
    """Whether the protocol lets the trial's selector choose the labels, through `bench.choose`."""
    points: Callable[[], Iterable[Point]] | None = _trait(
        None, of=["protocol"], types=Callable | None, wanted="a method"
    )
    """Returns the protocol's points, in place of every combination of its `points_field` parameters."""
    cannot_draw: Callable[[DataInfo, Point], str | None] = _method(of=["protocol"])
    """Returns the reason why a point is impossible on a dataset, or None. A reason stops the run."""
    training_sample: Callable[[Data], Array | None] = _method(of=["protocol"])
    """Returns the rows of the training set that the protocol uses, if not all. `--dev` stays within them."""

    # Selectors

    suits: Callable[[DataInfo], bool | None] = _method(of=["selector"])
    """Returns whether `suggest` should use the selector on this data, when none is named."""

    # Datasets

    describe: Callable[[], DataInfo | None] = _method(of=["dataset"])
    """Returns a description with which a run is planned without the data. It never downloads."""
    sources: Sequence[Any] | None = _trait(None, of=["dataset"], types=Collection | None, wanted="a tuple")
    """A `dataeff_core.data.Source` for all that `load` downloads. Without it, a dry run loads nothing."""
    miniature: Callable[[], Data | None] = _method(of=["dataset"])
    """Returns made-up data of the same structure, on which `check` tries the entries that need such data."""
    opens: Callable[[Any], bool | None] = _method(of=["dataset"])
    """A static method that says whether the dataset reads a file or folder, so that `-d PATH` finds it."""
    read_file: Callable[[Any, Any], Any] = _method(of=["dataset"])
    """A static method that returns the `Items` of a file for `predict --on`, given its path and reader."""

    @classmethod
    def of(cls, entry: object, kind: str) -> "Traits":
        """Read an entry's traits. A parameter that only shares a trait's name is left alone."""
        entry_class = type(entry)
        parameters = attrs.fields_dict(entry_class) if attrs.has(entry_class) else {}
        found: dict[str, Any] = {}
        for field in attrs.fields(cls):
            if kind not in field.metadata["kinds"] or not hasattr(entry, field.name):
                continue
            value = getattr(entry, field.name)
            if isinstance(value, field.metadata["types"]):
                found[field.name] = value
            elif field.name not in parameters:
                raise InputError(f"its {field.name} must be {field.metadata['wanted']}, not {value!r}.")

        found["layers"] = _texts_in(found.get("layers"))
        inputs = found.pop("inputs", None)
        means_something_else = (
            "inputs" in parameters and isinstance(inputs, str) and inputs not in KNOWN_KINDS
        )
        if _texts_in(inputs) and not means_something_else:
            found["inputs"] = _texts_in(inputs)
        targets = _texts_in(found.pop("targets", None))
        if targets and set(targets) <= TARGETS.keys():
            found["targets"] = targets
        elif targets and "targets" not in parameters:
            raise InputError(f'its targets must be among "class", "number" and "tags", not {targets!r}.')
        return cls(**found)

    @classmethod
    def names(cls, kind: str) -> list[str]:
        """Return the names of the traits that this kind of entry may declare."""
        return [field.name for field in attrs.fields(cls) if kind in field.metadata["kinds"]]


def _texts_in(value: object) -> tuple[str, ...]:
    """Return the texts among one value or several. A parameter named `layers` may hold numbers instead."""
    values = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return tuple(text for text in values if isinstance(text, str))


def joint_pretraining(each: Sequence[Traits]) -> bool | str:
    """Return the `pretrained` of several entries together: the names that they give, or True or False."""
    names = [traits.pretrained for traits in each if traits.pretrained and isinstance(traits.pretrained, str)]
    if names:
        return ", ".join(dict.fromkeys(names))
    return any(traits.pretrained for traits in each)
