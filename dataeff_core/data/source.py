"""A set of published files, and how to turn them into arrays."""

import hashlib
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import attrs

from dataeff_core.base.errors import InputError, notices
from dataeff_core.contract.samples import Array
from dataeff_core.data.cache import Arrays, cached_arrays, file_stamp
from dataeff_core.data.download import RemoteFile, data_folder, download

_BAD_FILE = (OSError, ValueError, EOFError, KeyError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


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
        candidates = (self.folder / name for name in (file.name, *file.unpacked))
        return next((path for path in candidates if path.exists()), None)

    def missing(self) -> list[RemoteFile]:
        return [file for file in self.files if not self.find(file)]

    def is_as_published(self) -> bool:
        """Whether the content is known without decoding: each file is the publisher's, or will be."""
        found = {file: path for file in self.files if (path := self.find(file))}
        return all(path.is_file() and _md5(path) == file.md5 for file, path in found.items())

    def fetch(self) -> None:
        for file in self.missing():
            if failures := download(file, self.folder):
                wanted = [f"{each.name}  from  {each.urls(self.name)[0]}" for each in self.missing()]
                raise InputError(
                    "\n  ".join([f"Cannot download {self.name}:", *failures])
                    + "\n  ".join([f"\nPut these files in {self.folder} (set by DATAEFF_DATA):", *wanted])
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

        arrays = cached_arrays(self.name, file_stamp(paths.values()), build)
        if decoded and self.fingerprint not in (None, arrays.fingerprint):
            notices.warning(
                "The files in %s differ from the published data, so their results are kept apart.",
                self.folder,
            )
        return arrays


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
