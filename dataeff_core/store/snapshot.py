"""The records of a registry at one moment, kept in TinyDB tables and joined only when they are asked for."""

import functools
import hashlib
import itertools
import operator
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import orjson
from tinydb import TinyDB
from tinydb.queries import QueryInstance
from tinydb.storages import MemoryStorage

from dataeff_core.store import layout
from dataeff_core.store.layout import SHARED_TABLES, Document
from dataeff_core.store.read_only import read_only
from dataeff_core.store.reading import unrevised_sources
from dataeff_core.store.record import Record
from dataeff_core.store.schema import malformed
from dataeff_core.store.storage import FORMAT_VERSION, Tables, damaged

Test = Callable[[Record], bool]
"""It is given only the fields of a record that one shared table holds."""
_shared_numbers = operator.itemgetter(*SHARED_TABLES.values())


class Snapshot(Mapping[str, Record]):
    """Records by id, each checked as it is asked for. What they share is in memory once, and read-only."""

    def __init__(self, path: Path, tables: Tables) -> None:
        """Take the tables of either format. `path` names their file in errors."""
        self._path, self._tables = path, tables
        self._shared = [_SharedTable(path, name, tables.get(name, {})) for name in SHARED_TABLES]
        self._sound = [table.sound for table in self._shared]
        self._trials: dict[str, Document] = {}
        self._found: dict[str, Record] = {}
        documents = tables.get("trials", {})
        for key, trial in documents.items():
            if not _is_split(trial):
                self._require(trial, malformed(trial))
                trial = documents[key] = self._split(trial)
            if (twin := self._trials.setdefault(trial["id"], trial)) is not trial:
                first, second = self._checked(twin), self._checked(trial)
                if first["status"] != "ok":
                    self._trials[trial["id"]] = trial
                elif second["status"] == "ok" and second["metrics"] != first["metrics"]:
                    self._require(trial, "it occurs twice, with other results")

    def __getitem__(self, trial_id: str) -> Record:
        return self._checked(self._trials[trial_id])

    def __contains__(self, trial_id: object) -> bool:
        return trial_id in self._trials

    def __iter__(self) -> Iterator[str]:
        return iter(self._trials)

    def __len__(self) -> int:
        return len(self._trials)

    def search(self, *, setting: Test | None = None, method: Test | None = None) -> dict[str, Record]:
        """Return the records whose shared parts pass the tests, which run once for each shared document.

        A setting has `dataset`, `protocol` and `summary`. A method has `learner`, `regularizer`, `selector`
        and their traits. Each has those entries' part of `identity`.
        """
        trials: Iterable[Document] = self._trials.values()
        for name, test in (("settings", setting), ("methods", method)):
            if test:
                numbers = {document.doc_id for document in self._passing(name, test)}
                trials = [trial for trial in trials if trial[SHARED_TABLES[name]] in numbers]
        ids = [trial["id"] for trial in trials]
        self._found |= {trial_id: self[trial_id] for trial_id in ids if trial_id not in self._found}
        return {trial_id: self._found[trial_id] for trial_id in ids}

    @functools.cached_property
    def samples(self) -> list[Record]:
        """The last record of each setting and of each method. Between them they have every entry."""
        trials, places = list(self._trials.values()), set[int]()
        for field in ("setting", "method"):
            places.update(dict(zip(map(operator.itemgetter(field), trials), itertools.count())).values())
        return [self._checked(trials[place]) for place in sorted(places)]

    def check(self) -> None:
        """Check every record, and not only those that were asked for."""
        for trial in self._trials.values():
            self._checked(trial)

    def add_finished(self, journal: Path, records: Iterable[Any]) -> None:
        """Check and add the journal's records. This comes before any query."""
        for line, record in enumerate(records, 1):
            if problem := malformed(record):
                raise damaged(journal, f"record {line}{_named(record)}: {problem}")
            if _supersedes(record, self.get(record["id"])):
                self._trials[record["id"]] = self._split(record)

    def tables(self, instead: Iterable[Record] | None = None) -> Tables:
        """Return the tables of format 2, of these records or of others `instead`.

        Only the latter drops unused shared documents: another git branch may have begun to use them.
        """
        trials: dict[str, Document] = {}
        for trial in self._trials.values() if instead is None else map(self._split, instead):
            # The number comes from the id, so that copies of a registry do not give one to two records.
            number = zlib.crc32(trial["id"].encode()) + 1
            while str(number) in trials:
                number += 1
            trials[str(number)] = trial
        meta = self._tables.get("meta", {})
        tables = {"meta": meta | {"1": meta.get("1", {}) | {"format": FORMAT_VERSION}}}
        for table in self._shared:
            in_use = map(operator.itemgetter(SHARED_TABLES[table.name]), trials.values())
            numbers = table.documents if instead is None else dict.fromkeys(in_use)
            tables[table.name] = {str(number): table.documents[number] for number in numbers}
        tables["trials"] = trials
        return tables | {name: table for name, table in self._tables.items() if name not in tables}

    @functools.cached_property
    def _database(self) -> TinyDB:
        """The settings and methods that the trials use. The samples have checked those."""
        database = TinyDB(storage=MemoryStorage)
        in_use = [self._trials[sample["id"]] for sample in self.samples]
        tables: dict[str, Any] = {}
        for table in self._shared[:2]:
            numbers = (trial[SHARED_TABLES[table.name]] for trial in in_use)
            tables[table.name] = {str(number): table[number] for number in numbers}
        database.storage.write(tables)
        return database

    def _passing(self, table: str, test: Test) -> list[Any]:
        return self._database.table(table).search(QueryInstance(cast(Any, test), None))

    def _split(self, record: Record) -> Document:
        own, documents = layout.split(record)
        trial: Document = {"id": record["id"]}
        for table, document in zip(self._shared, documents, strict=True):
            trial[SHARED_TABLES[table.name]] = table.add(document)
        return trial | own

    def _checked(self, trial: Document) -> Record:
        """Return a trial's record. Its shared documents are checked with the first trial that has them."""
        numbers = _shared_numbers(trial)
        # Fields that a trial holds in place of the shared ones could hide a flaw of those, or add one.
        overrides_shared = "identity" in trial or "more" in trial
        if overrides_shared or not all(map(set.__contains__, self._sound, numbers)):
            self._check_shared(trial, numbers)
            if not overrides_shared:
                for sound, number in zip(self._sound, numbers, strict=True):
                    sound.add(number)
        return self._joined(trial, map(operator.getitem, self._shared, numbers), is_sound=True)

    def _check_shared(self, trial: Document, numbers: Iterable[int]) -> None:
        documents = []
        for table, number in zip(self._shared, numbers, strict=True):
            if number not in table.documents:
                advice = "if git merged this file, unite its two sides with `dataeff merge` instead"
                self._require(trial, f"the table {table.name!r} lacks its document {number} ({advice})")
            documents.append(table.documents[number])
        self._joined(trial, documents, is_sound=False)

    def _joined(self, trial: Document, shared: Iterable[Document], *, is_sound: bool) -> Record:
        """Join a trial with its shared documents, and check the record."""
        try:
            record = layout.join(trial, *shared)
            problem = malformed(record, shared_are_sound=is_sound)
        except KeyError as error:
            problem = f"{error.args[0]} is missing"
        except (TypeError, ValueError):
            problem = "it does not fit its shared documents"
        self._require(trial, problem)
        return record

    def _require(self, trial: Any, problem: str | None) -> None:
        if problem:
            documents = self._tables["trials"].values()
            place = next(place for place, each in enumerate(documents, 1) if each is trial)
            raise damaged(self._path, f"record {place}{_named(trial)}: {problem}")


class _SharedTable(dict[int, Document]):
    """One shared table. Indexing it gives a document's read-only copy, which is made at its first use."""

    def __init__(self, path: Path, name: str, documents: Mapping[str, Any]) -> None:
        if not all(key.isdecimal() and isinstance(document, dict) for key, document in documents.items()):
            raise damaged(path, f"the table {name!r} must hold objects under numbers")
        self.name = name
        self.documents: dict[int, Document] = {int(key): document for key, document in documents.items()}
        self.sound: set[int] = set()
        self._numbers: dict[bytes, int] = {}

    def __missing__(self, number: int) -> Document:
        return self.setdefault(number, read_only(self.documents[number]))

    def add(self, document: Document) -> int:
        """Add a checked document. Its number comes from its content, so all registries agree on it."""
        text = orjson.dumps(document)
        if text not in self._numbers:
            number = int.from_bytes(hashlib.sha256(text).digest()[:4])
            while orjson.dumps(self.documents.setdefault(number, orjson.loads(text))) != text:
                number += 1
            self._numbers[text] = number
            self.sound.add(number)
        return self._numbers[text]


def samples_of(records: Mapping[str, Record]) -> list[Record]:
    """Return records that between them have every entry of these: few, if they are a snapshot."""
    return records.samples if isinstance(records, Snapshot) else list(records.values())


def _is_split(trial: Any) -> bool:
    """Return whether this is a trial of format 2. In format 1 it is the whole record."""
    return (
        type(trial) is dict
        and type(trial.get("id")) is str
        and type(trial.get("setting")) is type(trial.get("method")) is int
        and type(trial.get("point")) is type(trial.get("provenance")) is int
    )


def _supersedes(new: Record, old: Record | None) -> bool:
    """A failure erases a result only where the code has been edited, which makes that result stale."""
    if old is None or new["status"] == "ok" or old["status"] != "ok":
        return True
    return unrevised_sources(new) != unrevised_sources(old)


def _named(record: Any) -> str:
    return f" (id {str(record['id'])[:12]})" if isinstance(record, dict) and "id" in record else ""
