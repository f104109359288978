"""Downloads a publisher's file, from the first mirror whose bytes have the right checksum."""

import os
from pathlib import Path
from typing import Any

import attrs
import platformdirs

_CONNECT_AND_READ_SECONDS = (4, 20)


def data_folder() -> Path:
    return Path(os.environ.get("DATAEFF_DATA") or platformdirs.user_data_dir("dataeff")).expanduser()


@attrs.frozen
class RemoteFile:
    """`mirrors` are base URLs, in the order to try. `unpacked` names what may stand in for the file.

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


class _Bar:
    """The part of tqdm's interface that pooch uses, on a rich bar."""

    total = 0

    def __init__(self, progress: Any, name: str) -> None:
        self._progress, self._task = progress, progress.add_task(name, total=None)

    def update(self, count: int) -> None:
        self._progress.update(self._task, advance=count, total=self.total or None)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.remove_task(self._task)


def download(file: RemoteFile, folder: Path) -> list[str]:
    """Nothing once the file is in place; otherwise what went wrong at each mirror."""
    import pooch
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    pooch.get_logger().setLevel("WARNING")
    console = Console(stderr=True)
    failures = []
    for url in file.urls(folder.name):
        console.print(f"Downloading {url}", markup=False, highlight=False, soft_wrap=True)
        columns = *Progress.get_default_columns(), DownloadColumn()
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            fetch = pooch.HTTPDownloader(
                progressbar=_Bar(progress, file.name), chunk_size=2**16, timeout=_CONNECT_AND_READ_SECONDS
            )
            try:  # pooch moves the file into place only after its checksum has matched
                pooch.retrieve(url, f"md5:{file.md5}", file.name, folder, downloader=fetch)
                return []
            except ValueError:
                failures.append(f"{url}: the checksum is wrong, so the download was cut off or altered")
            except OSError as error:
                brief = str(error) if len(str(error)) < 160 else "no complete answer"
                failures.append(f"{url}: {type(error).__name__}: {brief}")
    return failures
