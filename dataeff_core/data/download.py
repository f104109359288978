"""Downloads a publisher's file, from the first mirror whose bytes have the right checksum."""

import os
from contextlib import suppress
from pathlib import Path

import attrs
import platformdirs
from filelock import FileLock


def data_folder() -> Path:
    """Return `DATAEFF_DATA`, or the platform's folder for data."""
    return Path(os.environ.get("DATAEFF_DATA") or platformdirs.user_data_dir("dataeff")).expanduser()


@attrs.frozen
class RemoteFile:
    """A publisher's file.

    `mirrors` are base URLs, in the order to try. `unpacked` names what may stand in for the file.

    `members` are the files that are read from it. A folder stands in only if it holds them all.
    """

    name: str
    md5: str
    mirrors: tuple[str, ...]
    unpacked: tuple[str, ...] = ()
    members: tuple[str, ...] = attrs.field(default=(), repr=False)

    def urls(self, folder: str) -> list[str]:
        if mirror := os.environ.get("DATAEFF_MIRROR"):
            return [f"{mirror.rstrip('/')}/{folder}/{self.name}"]
        return [base + self.name for base in self.mirrors]


def download(file: RemoteFile, folder: Path) -> list[str]:
    """Download a file, and return what went wrong at each mirror if none gave it."""
    from dataeff_core.data.transfer import has_md5

    target, part, lock = (folder / (file.name + ending) for ending in ("", ".part", ".lock"))
    failures = []
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            if not (target.is_file() and has_md5(target, file.md5)):  # another process may have fetched it
                for url in file.urls(folder.name):
                    if not (failure := _fetch(file, url, part)):
                        break
                    failures.append(f"{url}: {failure}")
                else:
                    return failures
                part.replace(target)
    except OSError as error:
        return [*failures, f"{folder} cannot be written: {error}"]
    with suppress(OSError):  # whoever still waits for it will find the file, and write nothing
        lock.unlink()
    return []


def _fetch(file: RemoteFile, url: str, part: Path) -> str | None:
    """What went wrong, if anything."""
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    from dataeff_core.data.transfer import transfer

    console = Console(stderr=True)
    console.print(f"Downloading {url}", markup=False, highlight=False, soft_wrap=True)
    columns = *Progress.get_default_columns(), DownloadColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(file.name, total=None)
        try:
            transfer(
                url, part, file.md5, lambda done, total: progress.update(bar, completed=done, total=total)
            )
        except OSError as error:
            return str(error) if len(str(error)) < 160 else f"{type(error).__name__}: no complete answer"
    return None
