"""A registered entry, and a choice: that entry with its parameters set."""

import inspect
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from dataeff_core.base.code import planned_code
from dataeff_core.base.digests import canonical
from dataeff_core.base.errors import InputError
from dataeff_core.base.limits import MAX_TUNED_SETTINGS
from dataeff_core.base.spec import TUNE, Spec, tuned_values
from dataeff_core.base.values import plain
from dataeff_core.catalog.origins import Origin
from dataeff_core.catalog.params import Settings, instantiate, parameters
from dataeff_core.contract.interfaces import REQUIRED_METHOD
from dataeff_core.contract.query import RandomSelector
from dataeff_core.contract.traits import Traits
from dataeff_core.store.record import DEFAULTS, DEV, EntryIdentity, StoredEntry


@attrs.frozen
class NoRegularizer:
    """Train without a regularizer."""


DEFAULT_ENTRIES: dict[tuple[str, str], type] = {
    ("regularizer", DEFAULTS["regularizer"]): NoRegularizer,
    ("selector", DEFAULTS["selector"]): RandomSelector,
}


@attrs.frozen
class Entry:
    kind: str
    name: str
    cls: type
    origin: Origin

    @property
    def summary(self) -> str:
        return " ".join(inspect.cleandoc(self.cls.__doc__ or "").split("\n\n")[0].split())

    def choose(self, spec: Spec, build: "Callable[[Spec], Choice] | None" = None) -> "Choice":
        """Set its parameters. `build` makes the choice for each setting of those that are tuned."""
        build = build or self._fixed
        options = {name: values for name, value in spec.params.items() if (values := tuned_values(value))}
        return self._tuned(spec, options, build) if options else build(spec)

    def _tuned(
        self, spec: Spec, options: Mapping[str, list[Any]], build: "Callable[[Spec], Choice]"
    ) -> "Choice":
        if self.kind not in ("learner", "regularizer"):
            raise InputError(f"{spec.name}: only a learner or a regularizer can be tuned. Use grid(...).")
        if (count := math.prod(map(len, options.values()))) > MAX_TUNED_SETTINGS:
            raise InputError(f"{spec.name} tunes {count:,} settings; the limit is {MAX_TUNED_SETTINGS:,}.")
        tried = [
            build(Spec(spec.name, {**spec.params, **dict(zip(options, values, strict=True))}))
            for values in itertools.product(*options.values())
        ]
        first = tried[0]
        if (
            len(
                {
                    (choice.traits.pretrained, choice.traits.transductive, choice.traits.uses_class_names)
                    for choice in tried
                }
            )
            > 1
        ):
            raise InputError(f"{spec.name}: these settings rank in different tracks. Use grid(...).")

        def over_all(params: Callable[["Choice"], dict[str, Any]]) -> dict[str, Any]:
            values = {
                name: [params(c).get(name, c.stored["params"][name]) for c in tried] for name in options
            }
            distinct = {
                name: list({canonical(v): v for v in found}.values()) for name, found in values.items()
            }
            return params(first) | {name: {TUNE: found} for name, found in distinct.items()}

        return attrs.evolve(
            first,
            identity=first.identity | {"params": over_all(lambda choice: choice.identity["params"])},
            stored=first.stored | {"params": over_all(lambda choice: choice.stored["params"])},
            tried=[({name: choice.stored["params"][name] for name in options}, choice) for choice in tried],
        )

    def _fixed(self, spec: Spec) -> "Choice":
        instance = instantiate(self.cls, spec)
        try:
            traits = Traits.of(instance, self.kind)
        except InputError as error:
            raise InputError(f"{spec.name}: {error}") from None
        # A dataset's fingerprint covers its files.
        found = Settings.of(instance, spec, reads_files=self.kind != "dataset")
        identity = EntryIdentity(
            name=self.name, package=self.origin.package, revision=plain(traits.revision), params=found.changed
        )
        stored = StoredEntry(name=self.name, params=found.shown)
        if found.paths:
            stored["paths"] = found.paths
        return Choice(self, instance, identity, stored, traits, found.folders)


@attrs.frozen(eq=False)
class Choice:
    """An entry with its parameters set. A trial's id covers `identity`, and its record shows `stored`."""

    entry: Entry
    instance: Any
    identity: EntryIdentity
    stored: StoredEntry
    traits: Traits = attrs.Factory(lambda self: Traits.of(self.instance, self.entry.kind), takes_self=True)
    folders: Mapping[str, str] = attrs.Factory(dict)
    """Digests of the folders that its parameters name by default, and of its outside weights."""
    tried: Sequence[tuple[Mapping[str, Any], "Choice"]] = ()
    parts: Sequence["Choice"] = ()
    """The regularizers that it combines; a frozen learner and its head; or the encoders in an encoder."""

    def note_code(self) -> None:
        """Tell the feature cache the code that this entry had at planning. A head has no part in that."""
        encoder = self.parts[0] if self.parts else self
        entry = encoder.entry
        planned_code[entry.cls] = entry.name, entry.origin.class_digest or entry.origin.digest
        for part in encoder.parts:
            part.note_code()

    @property
    def origins(self) -> list[Origin]:
        return [self.entry.origin, *(origin for part in self.parts for origin in part.origins)]

    @property
    def is_dev(self) -> bool:
        """Whether it is a protocol that scores on a held-out part of the training set."""
        return self.entry.kind == "protocol" and DEV in self.identity["params"]

    @property
    def uses_unlabelled(self) -> bool:
        return any(choice.traits.uses_unlabelled for _, choice in self.candidates())

    def with_weights(self, *, fetch: bool) -> "Choice":
        """Add the digest of its outside weights, which is empty if they may not be downloaded."""
        digests = [choice.traits.weights_digest(fetch) for _, choice in self.candidates()]
        if digests[0] is None:
            return self
        digest = " ".join(dict.fromkeys(map(str, digests))) if all(digests) else ""
        return attrs.evolve(self, folders={**self.folders, "weights": digest})

    def candidates(self) -> Sequence[tuple[Mapping[str, Any], "Choice"]]:
        """Return a choice for each setting of its `tune(...)` parameters, or else just itself."""
        return self.tried or [({}, self)]

    def told_apart(self) -> "Choice":
        """Add its source to its identity, as `merge` does where several people use one name."""
        return attrs.evolve(self, identity=self.identity | {"source": self.entry.origin.digest})

    def __str__(self) -> str:
        shown = [*self.identity["params"], *self.stored.get("paths", ())]
        shown += [key.partition(".")[0] for key in shown if key.partition(".")[0] in self.stored["params"]]
        return str(Spec(self.entry.name, {key: self.stored["params"][key] for key in shown}))


def defect(kind: str, name: object, cls: object) -> str | None:
    """Why this cannot be registered, if it cannot."""
    if not isinstance(name, str) or not name or name != name.strip() or not name.isprintable():
        return "its name must be printable text, without spaces around it"
    if (kind, name) in DEFAULT_ENTRIES and cls is not DEFAULT_ENTRIES[kind, name]:
        return "that name stands for the default"
    if not (isinstance(cls, type) and attrs.has(cls)):
        return "it must be an attrs class (@attrs.frozen): the class itself, not an instance"
    if not callable(getattr(cls, REQUIRED_METHOD[kind], None)):
        return f"it has no {REQUIRED_METHOD[kind]}() method"
    inherited = {f.name for f in attrs.fields(cls) if f.inherited or "__attrs_attrs__" not in vars(cls)}
    annotated = {name for name, hint in inspect.get_annotations(cls).items() if "ClassVar" not in str(hint)}
    overridden = {
        name for name in inherited & vars(cls).keys() if not inspect.ismemberdescriptor(vars(cls)[name])
    }
    if ignored := overridden | (set() if "__attrs_attrs__" in vars(cls) else annotated):
        return f"{min(ignored)} would be ignored; annotate it, and decorate the class with @attrs.frozen"
    if kind == "protocol" and DEV in attrs.fields_dict(cls):
        return f"every protocol gets the parameter {DEV} from dataeff; give yours another name"
    try:
        parameters(cls)
    except Exception as error:
        return f"its parameters cannot be read ({error})"
    return None
