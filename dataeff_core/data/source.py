"""A set of published files, and how to turn them into arrays."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import attrs

from dataeff_core.base.digests import md5_of
from dataeff_core.base.errors import InputError, notices
from dataeff_core.contract.samples import Array
from dataeff_core.data.cache import Arrays, cached_arrays, file_stamp
from dataeff_core.data.download import RemoteFile, data_folder, download

_BAD_FILE = (OSError, ValueError, EOFError, KeyError, zlib.error, zipfile.BadZipFile, tarfile.TarError)
_NAMES_SHOWN = 5


@attrs.frozen
class Source:
    """Files in the folder `name` of DATAEFF_DATA.

    `decode` turns one file, or what it unpacks to, into named arrays. `fingerprint` is that of the
    publisher's content, where known.
    """

    name: str
    files: tuple[RemoteFile, ...]
    decode: Callable[[RemoteFile, Path], Mapping[str, Array]]
    fingerprint: str | None = None

    @property
    def folder(self) -> Path:
        return data_folder() / self.name

    def find(self, file: RemoteFile) -> Path | None:
        return next((path for path in self._candidates(file) if not _gaps(file, path)), None)

    def _candidates(self, file: RemoteFile) -> list[Path]:
        return [path for name in (file.name, *file.unpacked) if (path := self.folder / name).exists()]

    def missing(self) -> list[RemoteFile]:
        return [file for file in self.files if not self.find(file)]

    def lacking(self) -> list[str]:
        """What each half-filled folder lacks, in words."""
        return [
            f"{path.relative_to(data_folder()).as_posix()} lacks {_abridged(_gaps(file, path))}"
            for file in self.missing()
            for path in self._candidates(file)
        ]

    def is_as_published(self) -> bool:
        """Whether the content is known without decoding: each file is the publisher's, or will be."""
        found = {file: path for file in self.files if (path := self.find(file))}
        return all(path.is_file() and md5_of(path) == file.md5 for file, path in found.items())

    def fetch(self) -> None:
        for file in self.missing():
            if failures := download(file, self.folder):
                wanted = [f"{each.name}  from  {each.urls(self.name)[0]}" for each in self.missing()]
                raise InputError(
                    "\n  ".join([f"Cannot download {self.name}:", *failures])
                    + "\n  ".join([f"\nPut these files in {self.folder} (set by DATAEFF_DATA):", *wanted])
                    + "".join(f"\nThe folder {gap}." for gap in self.lacking())
                )

    def arrays(self) -> Arrays:
        """Download what is missing, and decode unless these very files were decoded before."""
        self.fetch()
        paths = {file: path for file in self.files if (path := self.find(file))}
        decoded: dict[str, Array] = {}

        def build() -> dict[str, Array]:
            for file, path in paths.items():
                try:
                    decoded.update(self.decode(file, path))
                except _BAD_FILE as error:
                    raise InputError(
                        f"{path} is truncated or damaged: {error}. "
                        "Replace it, or delete it to download it again."
                    ) from None
            return decoded

        # Two sources may read different members of one archive.
        stamp, members = file_stamp(paths.values()), [name for file in paths for name in file.members]
        arrays = cached_arrays(self.name, [stamp, members], build, code=self.decode)
        if decoded and self.fingerprint not in (None, arrays.fingerprint):
            notices.warning(
                "The files in %s differ from the published data, so their results are kept apart.",
                self.folder,
            )
        return arrays


def _gaps(file: RemoteFile, path: Path) -> list[str]:
    """What keeps a folder from standing in for the file. An archive is judged when it is decoded."""
    if not path.is_dir():
        return []
    if file.members:
        return [name for name in file.members if not (path / name).is_file()]
    return [] if any(each.is_file() for each in path.rglob("*")) else ["all its files"]


def _abridged(names: list[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
