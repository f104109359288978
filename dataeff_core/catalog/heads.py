"""A frozen learner with its head as one entry. The head's parameters are named `head.key`."""

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from dataeff_core.base.code import mentions
from dataeff_core.base.errors import InputError
from dataeff_core.base.spec import Spec, literal, tuned_values
from dataeff_core.catalog.combining import joint_origin
from dataeff_core.catalog.entries import Choice, Entry
from dataeff_core.catalog.params import parameters
from dataeff_core.catalog.parts import NamedLearner, with_parts
from dataeff_core.contract.dataset import DataInfo
from dataeff_core.contract.targets import CLASS, Target
from dataeff_core.contract.traits import Traits, joint_pretraining

if TYPE_CHECKING:
    from dataeff_core.catalog.discovery import Catalog

_NOMINAL_FEATURES = (512,)


def takes_head(cls: type) -> bool:
    return hasattr(cls, "head_learner")


def reads_class_features(head: Any) -> bool:
    """Return whether a head reads `task.class_features`: as it declares, or else as its code shows."""
    if hasattr(head, "uses_class_features"):
        return bool(head.uses_class_features)
    return Traits.of(head, "learner").needs_class_features or mentions(head.__class__, "class_features")


def with_probe_for(target: Target, entry: Entry, spec: Spec) -> Spec:
    """Return a learner with the linear head for this kind of label, if its head is the probe by default."""
    if target == CLASS or not takes_head(entry.cls) or "head" in spec.params:
        return spec
    is_probe = parameters(entry.cls)["head"].default == CLASS.probe
    return spec.holding("head", Spec(target.probe)) if is_probe else spec


def with_head(entry: Entry, spec: Spec, catalog: "Catalog") -> Choice:
    """Choose a frozen learner, with the head that its parameter names."""
    whole = entry.choose(spec, lambda fixed: _with_fixed_head(entry, fixed, catalog))
    if tuned_values(spec.params.get("head")):  # the parameters of the first head say nothing of the others

        def as_typed(params: Mapping[str, Any]) -> dict[str, Any]:
            return {**Spec("", params).holding("head", Spec("")).params, "head": spec.params["head"]}

        whole = attrs.evolve(
            whole,
            identity=whole.identity | {"params": as_typed(whole.identity["params"])},
            stored=whole.parts[0].stored | {"params": as_typed(whole.stored["params"])},
            tried=[({**settings, "head": str(one.parts[1])}, one) for settings, one in whole.tried],
        )
    heads = {choice.parts[1].entry: choice.parts[1] for _, choice in whole.candidates()}
    return _revised_with(whole, list(heads.values()))


def _with_fixed_head(entry: Entry, spec: Spec, catalog: "Catalog") -> Choice:
    text = spec.params.get("head", parameters(entry.cls)["head"].default)
    if not isinstance(text, str):
        raise InputError(f"{spec.name}: head must name a learner that takes vectors, not {literal(text)}.")
    head = catalog.head(text, spec.inner("head"))
    spec = spec.holding("head", Spec(NamedLearner.of(head.entry.name, head.instance)))
    encoder = with_parts(entry, spec, functools.partial(catalog.choose, "learner"))

    def dotted(values: Any) -> dict[str, Any]:
        return {f"head.{key}": value for key, value in values.items()}

    changed = encoder.identity["params"] | dotted(head.identity["params"])
    paths = [*encoder.stored.get("paths", ()), *dotted(dict.fromkeys(head.stored.get("paths", ())))]
    stored = encoder.stored | {"params": encoder.stored["params"] | dotted(head.stored["params"])}
    return attrs.evolve(
        encoder,
        identity=encoder.identity
        | {"params": changed | ({"head": head.entry.name} if head.identity["params"] else {})},
        stored=stored | {"paths": paths} if paths else stored,
        traits=_joint_traits(encoder.traits, head.traits),
        folders={**encoder.folders, **dotted(head.folders)},
        parts=[encoder, head],
    )


def _joint_traits(encoder: Traits, head: Traits) -> Traits:
    def cannot_take(info: DataInfo) -> str | None:
        shape = info.shape if info.inputs == "vectors" else _NOMINAL_FEATURES
        return encoder.cannot_take(info) or head.cannot_take(
            attrs.evolve(info, inputs="vectors", shape=shape)
        )

    def weights_digest(download: bool) -> str | None:
        found = [d for traits in (encoder, head) if (d := traits.weights_digest(download)) is not None]
        return None if not found else " ".join(found) if all(found) else ""

    return attrs.evolve(
        encoder,
        pretrained=joint_pretraining([encoder, head]),
        uses_class_names=encoder.uses_class_names or head.uses_class_names,
        layers=head.layers,
        targets=tuple(target for target in encoder.targets if target in head.targets) or head.targets,
        cannot_take=cannot_take,
        weights_digest=weights_digest,
    )


def _revised_with(whole: Choice, heads: Sequence[Choice]) -> Choice:
    """Add the heads' packages and revisions to the identity. A bundled head of revision 1 adds none."""
    encoder = whole.parts[0]
    named = [encoder, *(h for h in heads if not h.entry.origin.bundled or h.identity["revision"] != 1)]
    if len(named) == 1:
        return whole
    origin = joint_origin([part.entry.origin for part in named])
    revision = "+".join(str(part.identity["revision"]) for part in named)
    return attrs.evolve(
        whole,
        entry=attrs.evolve(whole.entry, origin=origin),
        identity=whole.identity | {"package": origin.package, "revision": revision},
        parts=[encoder, *heads],
    )
