"""Reads and changes a registry. Every change is one locked read-modify-write."""

import gc
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tinydb import TinyDB

from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.files import FileInUse
from dataeff_core.store import journal
from dataeff_core.store.reading import unrevised_sources
from dataeff_core.store.record import Record
from dataeff_core.store.schema import malformed
from dataeff_core.store.storage import AtomicStorage, Tables, damaged

DEFAULT_REGISTRY = Path("results.json")
_SECONDS_BETWEEN_FOLDS = 30


class Registry:
    def __init__(self, path: str | Path = DEFAULT_REGISTRY) -> None:
        self.path = Path(path).expanduser()
        self._file = self.path.resolve()  # all links to one file share its lock
        if self._file.is_dir():
            raise InputError(f"The registry {self.path} is a folder. Name a file, such as results.json.")
        self._journal = self._file.with_name(self._file.name + ".journal")
        self._lock = FileLock(self._file.with_name(self._file.name + ".lock"))
        self._storage = TinyDB(self._file, storage=AtomicStorage).storage

    def exists(self) -> bool:
        return self._file.exists() or self._journal.exists()

    def read(self) -> dict[str, Record]:
        """All records by id, those in the journal included. It takes no lock, and so works read-only."""
        return self._read()[1]

    @contextmanager
    def editing(self) -> Iterator[dict[str, Record]]:
        """Change the records in place. Nothing is written if the block raises."""
        with self._writing(), self._lock:
            tables, records, journal_lines = self._read()
            yield records
            self._storage.write(tables | {"trials": _numbered(records)})
            journal.drop(self._journal, journal_lines)

    def fold(self) -> None:
        if self._journal.exists():
            try:
                with self.editing():
                    pass
            except InputError as error:
                if not isinstance(error.__cause__, FileInUse):
                    raise
                why = error.__cause__.strerror
                notices.warning(
                    "%s. New results stay in %s, where dataeff reads them.", why, self._journal.name
                )

    @contextmanager
    def writer(self) -> Iterator[Callable[[Record], None]]:
        """A function that has put a record on disk when it returns."""
        self._fold_unless_busy()  # an unwritable place is found before anything trains
        next_fold = time.monotonic() + _SECONDS_BETWEEN_FOLDS

        def store(record: Record) -> None:
            nonlocal next_fold
            if problem := malformed(record):
                raise InputError(f"A plugin's declarations cannot be recorded: {problem}.")
            with self._writing():
                journal.append(self._journal, record)
            if (started := time.monotonic()) > next_fold:
                self._fold_unless_busy()
                cost = time.monotonic() - started  # folding stays a small share, however large the file
                next_fold = time.monotonic() + max(_SECONDS_BETWEEN_FOLDS, 50 * cost)

        try:
            yield store
        finally:
            self.fold()

    def _fold_unless_busy(self) -> None:
        """Trials that finished during a wait for the lock would be only in memory."""
        with self._writing(), suppress(Timeout), self._lock.acquire(blocking=False):
            self.fold()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write the registry {self.path}: {error.strerror or error}. "
                "What was stored is whole; run the same command again once this is mended."
            ) from error

    def _read(self) -> tuple[Tables, dict[str, Record], int]:
        with collector_paused():
            # The journal is read first: if another run folds it meanwhile, the file then has its records.
            recent = journal.read(self._journal)
            tables = self._storage.read() or {}
            records: dict[str, Record] = {}
            for place, record in enumerate(tables.get("trials", {}).values(), 1):
                _require_well_formed(self.path, place, record)
                if (twin := records.setdefault(record["id"], record)) is not record:
                    if record["status"] == twin["status"] == "ok" and record["metrics"] != twin["metrics"]:
                        raise damaged(
                            self.path,
                            f"record {place}: id {record['id'][:12]} occurs twice, with other results",
                        )
                    records[record["id"]] = twin if twin["status"] == "ok" else record
            for line, record in enumerate(recent, 1):
                _require_well_formed(self._journal, line, record)
                if _supersedes(record, records.get(record["id"])):
                    records[record["id"]] = record
        return tables, records, len(recent)


def _numbered(records: Mapping[str, Record]) -> dict[str, Record]:
    """A document's number comes from its id, so that copies of a registry do not give one to two records."""
    documents: dict[str, Record] = {}
    for trial_id, record in records.items():
        number = zlib.crc32(trial_id.encode()) + 1
        while str(number) in documents:
            number += 1
        documents[str(number)] = record
    return documents


def _supersedes(new: Record, old: Record | None) -> bool:
    """A failure erases a result only where the code has been edited, which makes that result stale."""
    if old is None or new["status"] == "ok" or old["status"] != "ok":
        return True
    return unrevised_sources(new) != unrevised_sources(old)


def _require_well_formed(path: Path, key: object, record: Any) -> None:
    if problem := malformed(record):
        named = f" (id {str(record['id'])[:12]})" if isinstance(record, dict) and "id" in record else ""
        raise damaged(path, f"record {key}{named}: {problem}")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Records hold no cycles, and collecting while millions of their dicts are made triples the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def reference_registry() -> Registry:
    """The shipped results: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    shipped = package / "registry.json"
    return Registry(shipped if shipped.exists() else package.parent / "registry.json")
