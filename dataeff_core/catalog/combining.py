"""Several regularizers as one entry, named `a+b`, whose parameters are named `a.key`."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from dataeff_core.base.digests import fingerprint
from dataeff_core.catalog.entries import Choice, Entry, NoRegularizer
from dataeff_core.catalog.origins import Origin
from dataeff_core.contract.dataset import DataInfo
from dataeff_core.contract.interfaces import Regularizer
from dataeff_core.contract.traits import Traits, joint_pretraining
from dataeff_core.store.record import EntryIdentity, StoredEntry

if TYPE_CHECKING:
    from dataeff_core.nn import Effect, Setup


@attrs.frozen
class Combined:
    """Transforms apply in the order of the parts. Each penalty keeps its `alternate` and `start_epoch`."""

    combined_parts: tuple[Regularizer, ...] = attrs.field(converter=tuple)

    def start(self, setup: "Setup") -> "Effect":
        from dataeff_core.nn.effects import Effects

        return Effects(self, setup)


def combined(parts: Sequence[Choice]) -> Choice:
    if len(used := [part for part in parts if part.entry.cls is not NoRegularizer]) < 2:
        return (used or parts)[0]
    whole = _joined(used)
    if any(part.tried for part in used):
        tried = [
            (_dotted(used, [settings for settings, _ in pairs]), _joined([choice for _, choice in pairs]))
            for pairs in itertools.product(*(part.candidates() for part in used))
        ]
        return attrs.evolve(whole, tried=tried)
    return whole


def _joined(parts: Sequence[Choice]) -> Choice:
    name, origin = (
        "+".join(part.entry.name for part in parts),
        joint_origin([part.entry.origin for part in parts]),
    )
    identity = EntryIdentity(
        name=name,
        package=origin.package,
        revision="+".join(str(part.identity["revision"]) for part in parts),
        params=_dotted(parts, [part.identity["params"] for part in parts]),
    )
    stored = StoredEntry(name=name, params=_dotted(parts, [part.stored["params"] for part in parts]))
    if paths := _dotted(parts, [dict.fromkeys(part.stored.get("paths", ())) for part in parts]):
        stored["paths"] = list(paths)
    each = [part.traits for part in parts]
    traits = Traits(
        layers=tuple(layer for traits in each for layer in traits.layers),
        pretrained=joint_pretraining(each),
        uses_unlabelled=any(traits.uses_unlabelled for traits in each),
        cannot_take=functools.partial(_first_reason, each),
    )
    instance = Combined(tuple(part.instance for part in parts))
    folders = _dotted(parts, [part.folders for part in parts])
    return Choice(
        Entry("regularizer", name, Combined, origin), instance, identity, stored, traits, folders, parts=parts
    )


def _dotted(parts: Sequence[Choice], values: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        f"{part.entry.name}.{key}": own[key] for part, own in zip(parts, values, strict=True) for key in own
    }


def _first_reason(each: Sequence[Traits], info: DataInfo) -> str | None:
    return next(filter(None, (traits.cannot_take(info) for traits in each)), None)


def joint_origin(origins: Sequence[Origin]) -> Origin:
    """Return the origin of several entries as one.

    Its digest covers those that are not bundled, if any. So one head has one digest under all encoders.
    """
    watched = [origin for origin in origins if not origin.bundled]
    is_installed = all(origin.installed for origin in origins)
    return Origin(
        package="+".join(origin.package for origin in origins),
        version="+".join(str(origin.version) for origin in origins) if is_installed else None,
        script_digest=fingerprint(*(origin.digest for origin in watched or origins)),
        doubts=tuple(doubt for origin in origins for doubt in origin.doubts),
        bundled=not watched,
    )
