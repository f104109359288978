"""The encoders inside a frozen learner, such as those of `joined`. Each is held as its text."""

from collections.abc import Callable
from typing import Any

import attrs

from dataeff_core.base.errors import InputError
from dataeff_core.base.spec import Spec, literal
from dataeff_core.catalog.entries import Choice, Entry
from dataeff_core.catalog.params import parameters


class NamedLearner(str):
    """A learner's text that carries the learner. An encoder can thus compare its `head` with text."""

    learner: Any

    @classmethod
    def of(cls, text: str, learner: Any) -> "NamedLearner":
        named = cls(text)
        named.learner = learner
        return named


def with_parts(entry: Entry, spec: Spec, choose: Callable[[str], list[Choice]]) -> Choice:
    """Choose an encoder with the encoders that its parameters name. Their edits and revisions count."""
    parts_by_key: dict[str, list[Choice]] = {}
    for key in getattr(entry.cls, "encoder_parameters", ()):
        value = spec.params.get(key, parameters(entry.cls)[key].default)
        if value is attrs.NOTHING or value is None:
            continue
        is_list = isinstance(value, list | tuple)
        texts = value if is_list else [str(Spec(str(value), spec.inner(key)))]
        parts_by_key[key] = [_part(spec.name, text, choose) for text in texts]
        named = [NamedLearner.of(str(part), part.instance) for part in parts_by_key[key]]
        others = spec.holding(key, Spec("")).params
        spec = Spec(spec.name, {**others, key: named if is_list else named[0]})
    choice = entry.choose(spec)

    identity, stored, folders = choice.identity.copy(), choice.stored.copy(), dict(choice.folders)
    for key, parts in parts_by_key.items():
        if any("paths" in part.stored for part in parts):  # their files count by content, and not by name
            by_content = [str(Spec(part.entry.name, part.identity["params"])) for part in parts]
            identity["params"] = identity["params"] | {key: by_content}
            stored["paths"] = [*stored.get("paths", ()), key]
        for number, part in enumerate(parts):
            folders |= {f"{key}.{number}.{name}": digest for name, digest in part.folders.items()}
            if not part.entry.origin.bundled:
                folders[f"{key}.{number}"] = part.entry.origin.digest
    all_parts = [part for parts in parts_by_key.values() for part in parts]
    revisions = [part.parts[0].identity["revision"] for part in all_parts]
    if any(revision != 1 for revision in revisions):
        identity["revision"] = "/".join(map(str, [identity["revision"], *revisions]))
    return attrs.evolve(choice, identity=identity, stored=stored, folders=folders, parts=all_parts)


def _part(owner: str, text: object, choose: Callable[[str], list[Choice]]) -> Choice:
    if not isinstance(text, str):
        raise InputError(f"{owner}: {literal(text)} does not name an encoder.")
    part, *more = choose(text)
    if not part.parts:
        raise InputError(f"{owner}: {text} is no frozen learner, so it has no features to give.")
    if more or part.tried:
        raise InputError(f"{owner}: put grid(...) or tune(...) around the whole list, and not in {text}.")
    if "head" in part.identity["params"]:
        raise InputError(f"{owner}: give the head to {owner} itself, and not to {text}.")
    return part
