"""Reads and changes a registry. Every change is one locked read-modify-write."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from tinydb import TinyDB

from dataeff_core.base.errors import InputError
from dataeff_core.store import journal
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
        with self._locked():
            tables, records = self._read()
            yield records
            trials = {str(number): record for number, record in enumerate(records.values(), 1)}
            self._storage.write(tables | {"trials": trials})
            self._journal.unlink(missing_ok=True)

    def fold(self) -> None:
        if self._journal.exists():
            with self.editing():
                pass

    @contextmanager
    def writer(self) -> Iterator[Callable[[Record], None]]:
        """A function that has put a record on disk when it returns."""
        with self._locked():  # an unwritable place is found before anything trains
            next_fold = time.monotonic() + _SECONDS_BETWEEN_FOLDS

        def store(record: Record) -> None:
            nonlocal next_fold
            if problem := malformed(record):
                raise InputError(f"A plugin's declarations cannot be recorded: {problem}.")
            with self._locked():
                journal.append(self._journal, record)
            if (started := time.monotonic()) > next_fold:
                self.fold()
                cost = time.monotonic() - started  # folding stays a small share, however large the file
                next_fold = time.monotonic() + max(_SECONDS_BETWEEN_FOLDS, 50 * cost)

        try:
            yield store
        finally:
            self.fold()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except OSError as error:
            raise InputError(
                f"Cannot write the registry {self.path}: {error.strerror or error}. "
                "What was stored is whole; run the same command again once this is mended."
            ) from error

    def _read(self) -> tuple[Tables, dict[str, Record]]:
        with collector_paused():
            # The journal is read first: if another run folds it meanwhile, the file then has its records.
            recent = journal.read(self._journal)
            tables = self._storage.read() or {}
            records: dict[str, Record] = {}
            for key, record in tables.get("trials", {}).items():
                _require_well_formed(self.path, key, record)
                if records.setdefault(record["id"], record) is not record:
                    raise damaged(self.path, f"record {key}: id {record['id'][:12]} occurs twice")
            for line, record in enumerate(recent, 1):
                _require_well_formed(self._journal, line, record)
                if _supersedes(record, records.get(record["id"])):
                    records[record["id"]] = record
        return tables, records


def _supersedes(new: Record, old: Record | None) -> bool:
    """A failure never erases a result."""
    return old is None or new["status"] == "ok" or old["status"] != "ok"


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
