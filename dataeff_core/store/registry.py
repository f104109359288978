"""Reads and changes a registry. Every change is one locked read-modify-write."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.files import FileInUse
from dataeff_core.store import journal
from dataeff_core.store.read_only import editable
from dataeff_core.store.record import Record
from dataeff_core.store.schema import malformed
from dataeff_core.store.snapshot import Snapshot
from dataeff_core.store.storage import AtomicStorage, Tables

DEFAULT_REGISTRY = Path("results.json")
_SECONDS_BETWEEN_FOLDS = 30


class Registry:
    """A registry file, with its journal and its lock."""

    def __init__(self, path: str | Path = DEFAULT_REGISTRY) -> None:
        self.path = Path(path).expanduser()
        self._file = self.path.resolve()  # all links to one file share its lock
        if self._file.is_dir():
            raise InputError(f"The registry {self.path} is a folder. Name a file, such as results.json.")
        self._journal = self._file.with_name(self._file.name + ".journal")
        self._lock = FileLock(self._file.with_name(self._file.name + ".lock"))
        self._storage = AtomicStorage(self._file)

    def exists(self) -> bool:
        return self._file.exists() or self._journal.exists()

    def snapshot(self) -> Snapshot:
        """Read the registry and its journal, to query them. It takes no lock, and so works read-only."""
        return self._read()[0]

    def read(self) -> dict[str, Record]:
        """Return all records by id, each a copy of its own. `snapshot` takes far less time and memory."""
        with self._in_memory():
            return {trial_id: editable(record) for trial_id, record in self.snapshot().items()}

    @contextmanager
    def editing(self, *, deep: bool = True) -> Iterator[dict[str, Record]]:
        """Change the records in place. Nothing is written if the block raises.

        Without `deep`, what they share is read-only, which takes a quarter of the memory.
        """
        with self._writing(), self._lock, self._in_memory():
            snapshot, journal_lines = self._read()
            records = {key: editable(record) if deep else record for key, record in snapshot.items()}
            yield records
            self._write(snapshot.tables(instead=records.values()), journal_lines)

    def fold(self) -> None:
        """Move the journal's records into the registry."""
        if self._journal.exists():
            try:
                with self._writing(), self._lock, self._in_memory():
                    snapshot, journal_lines = self._read()
                    snapshot.check()
                    self._write(snapshot.tables(), journal_lines)
            except InputError as error:
                if not isinstance(error.__cause__, FileInUse):
                    raise
                why = error.__cause__.strerror
                notices.warning(
                    "%s. New results stay in %s, where dataeff reads them.", why, self._journal.name
                )

    @contextmanager
    def writer(self) -> Iterator[Callable[[Record], None]]:
        """Give a function that has put a record on disk when it returns."""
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

    @contextmanager
    def _in_memory(self) -> Iterator[None]:
        try:
            with collector_paused():
                yield
        except MemoryError:
            raise InputError(
                f"There is not enough memory for the registry {self.path}. No result is lost; "
                "free some memory and run the same command again."
            ) from None

    def _write(self, tables: Tables, journal_lines: int) -> None:
        self._storage.write(tables)
        journal.drop(self._journal, journal_lines)

    def _read(self) -> tuple[Snapshot, int]:
        with self._in_memory():
            # The journal is read first: if another run folds it meanwhile, the file then has its records.
            recent = journal.read(self._journal)
            snapshot = Snapshot(self.path, self._storage.read() or {})
            snapshot.add_finished(self._journal, recent)
        return snapshot, len(recent)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Records hold no cycles, and collecting while millions of their dicts are made triples the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.freeze()  # with the next line, this makes them old at once, and spares a pass over them all
            gc.unfreeze()
            gc.enable()


def reference_registry() -> Registry:
    """The shipped results: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    shipped = package / "registry.json"
    return Registry(shipped if shipped.exists() else package.parent / "registry.json")
