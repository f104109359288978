"""Keeps apart the entries of different people's plugin files and scripts that share a name."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dataeff_core import Record
from dataeff_core.base import hash_json, notices
from dataeff_core.store import Kind, kinds_in, unrevised_sources

_Name = tuple[Kind, str, str]


def _sources(record: Record) -> Iterator[tuple[_Name, str]]:
    digests = unrevised_sources(record)
    for kind in kinds_in(record):
        if kind in digests:
            entry = record["identity"][kind]
            yield (kind, entry["name"], entry["package"]), digests[kind]


def told_apart(registries: Sequence[Sequence[Record]]) -> list[list[Record]]:
    """Where registries hold other code under one name, its digest joins the identity, and so the id."""
    versions: dict[_Name, set[frozenset[str]]] = defaultdict(set)
    shared: set[_Name] = set()
    for records in registries:
        found: dict[_Name, set[str]] = defaultdict(set)
        for record in records:
            for name, digest in _sources(record):
                found[name].add(digest)
                kind, _, _ = name
                if "source" in record["identity"][kind]:  # an earlier merge has told it apart
                    shared.add(name)
        for name, digests in found.items():
            versions[name].add(frozenset(digests))
    shared |= {name for name, seen in versions.items() if len(seen) > 1}
    for kind, entry, _ in sorted(shared):
        notices.warning(
            "There is more than one %s named %r. Each keeps its own rows, marked by its source.", kind, entry
        )
    return [[_marked(record, shared) for record in records] for records in registries]


def _marked(record: Record, shared: set[_Name]) -> Record:
    for name, digest in _sources(record):
        if name in shared:
            record = copy.deepcopy(record)
            record["identity"][name[0]]["source"] = digest
            record["id"] = hash_json(record["identity"])
    return record
