"""What an entry may declare besides its one required method. It is read here, and nowhere else."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import attrs

from dataeff_core.base.errors import InputError
from dataeff_core.contract.dataset import Data, DataInfo
from dataeff_core.contract.items import KNOWN_KINDS
from dataeff_core.contract.protocol import Point, Summary
from dataeff_core.contract.samples import Array

if TYPE_CHECKING:
    from dataeff_core.data import Source


def _no_reason(*_: object) -> None:
    return None


def _trait(default: Any, *kinds: str, types: Any = object, wanted: str = "") -> Any:
    """Declare a trait of these kinds of entries, or with none, of every kind."""
    if default is _no_reason:
        types, wanted = Callable, "a method"
    return attrs.field(default=default, metadata={"kinds": kinds, "types": types, "wanted": wanted})


@attrs.frozen(kw_only=True, eq=False)
class Traits:
    """What an entry may declare, each as an attribute, a property or a method of the same name."""

    revision: int | float | str = _trait(1, types=int | float | str, wanted="a number")
    """Raise it when a default or the behaviour changes."""
    cannot_take: Callable[[DataInfo], str | None] = _trait(
        _no_reason, "learner", "regularizer", "protocol", "selector"
    )
    """Why it is skipped on a dataset, or None."""
    params_for_check: Mapping[str, Any] = _trait(attrs.Factory(dict), types=Mapping, wanted="a dict")
    """Parameters that make `check` quick, such as fewer epochs."""

    pretrained: bool | str | None = _trait(
        False,
        "learner",
        "regularizer",
        "selector",
        types=bool | str | None,
        wanted="True, False or text that names the pre-training",
    )
    """It uses outside data, and ranks apart."""
    layers: tuple[str, ...] = _trait((), "learner", "regularizer")
    """Where a learner lets a regularizer act, or where a regularizer needs to."""
    gives_features: bool = _trait(True, "learner")
    """False skips it where a protocol matches features."""
    inputs: tuple[str, ...] = _trait(("images",), "learner")
    """The kinds of items that it takes, such as "texts". One that takes "vectors" is also a head."""
    uses_unlabelled: bool = _trait(False, "learner", "regularizer", types=bool, wanted="True or False")
    """It reads the unlabelled pool, on the tracks that have one."""
    transductive: bool = _trait(False, "learner", types=bool, wanted="True or False")
    """Its model adapts to the batch that it predicts. It gets each test set whole, and ranks apart."""
    uses_class_names: bool = _trait(False, "learner", types=bool, wanted="True or False")
    """It learns from `task.classes` too, and ranks apart."""
    weights_digest: Callable[[bool], str | None] = _trait(_no_reason, "learner")
    """A digest of the outside weights that it loads, so that a change reruns it.

    It is told whether it may download them, and gives "" where it would have to.
    """
    flops_per_item: float = _trait(0, "learner", types=int | float, wanted="a number")
    """About what encoding one item takes, so that a dry run can tell the time before it has the weights."""
    pool_features: Callable[[Array, int, str], Array | None] = _trait(_no_reason, "learner")
    """Gives selectors features without labels, from the pool, the number of classes and the device."""

    summary: Summary = _trait(Summary(), "protocol", types=Summary, wanted="a dataeff_core.Summary")
    needs: Literal["features", "layers"] | None = _trait(None, "protocol", types=str | None, wanted="text")
    """Learners without these are skipped."""
    selects: bool = _trait(False, "protocol")
    """It lets the trial's selector choose the labels, through `bench.choose`."""
    points: Callable[[], Iterable[Point]] | None = _trait(
        None, "protocol", types=Callable | None, wanted="a method"
    )
    """Replaces the cross of the parameters that list points."""
    cannot_draw: Callable[[DataInfo, Point], str | None] = _trait(_no_reason, "protocol")
    """Why a point is impossible, which is bad input."""

    suits: Callable[[DataInfo], bool | None] = _trait(_no_reason, "selector")
    """Whether `suggest` should use it on this data, when no selector is named."""

    describe: Callable[[], DataInfo | None] = _trait(_no_reason, "dataset")
    """Lets a run be planned without the data. It never downloads."""
    sources: "Sequence[Source] | None" = _trait(None, "dataset", types=Collection | None, wanted="a tuple")
    """All that `load` would download. Without it, a dry run does not call `load`."""
    miniature: Callable[[], Data | None] = _trait(_no_reason, "dataset")
    """Made-up data of the same structure, on which `check` tries the entries that need such data."""

    @classmethod
    def of(cls, entry: object, kind: str) -> "Traits":
        """Read an entry's traits. A parameter that only shares a trait's name is left alone."""
        found: dict[str, Any] = {}
        parameters = attrs.fields_dict(of) if attrs.has(of := type(entry)) else {}
        for field in attrs.fields(cls):
            if kind in (field.metadata["kinds"] or [kind]) and hasattr(entry, field.name):
                if isinstance(value := getattr(entry, field.name), field.metadata["types"]):
                    found[field.name] = value
                elif field.name not in parameters:
                    raise InputError(f"its {field.name} must be {field.metadata['wanted']}, not {value!r}.")
        found["layers"], inputs = _names(found.get("layers")), found.pop("inputs", None)
        if _names(inputs) and not (
            "inputs" in parameters and isinstance(inputs, str) and inputs not in KNOWN_KINDS
        ):
            found["inputs"] = _names(inputs)
        return cls(**found)

    @classmethod
    def names(cls, kind: str) -> list[str]:
        """The traits that this kind of entry may declare."""
        return [field.name for field in attrs.fields(cls) if kind in (field.metadata["kinds"] or [kind])]


def _names(layers: object) -> tuple[str, ...]:
    """Return the names among a trait's values. A parameter `layers` may hold numbers instead."""
    items = layers if isinstance(layers, list | tuple | set | frozenset) else [layers]
    return tuple(item for item in items if isinstance(item, str))


def declared_layers(instance: object) -> tuple[str, ...]:
    return Traits.of(instance, "learner").layers


def joint_pretraining(each: Sequence[Traits]) -> bool | str:
    names = (traits.pretrained for traits in each if isinstance(traits.pretrained, str))
    return ", ".join(dict.fromkeys(filter(None, names))) or any(traits.pretrained for traits in each)
