"""Finds the images that a file of labels names, with or without their folders and suffix."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

from dataeff_own_data.files.layout import UNLABELLED
from dataeff_own_data.files.list_format import LabelRow
from dataeff_own_data.files.pictures import SUFFIXES


class ImageFinder:
    """Finds images among these paths, which are relative to the dataset. The closest match decides."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._by_path = {path: row for row, path in enumerate(paths)}
        self._by_ending: dict[str, list[int]] = defaultdict(list)
        for row, path in enumerate(paths):
            stem, _ = posixpath.splitext(path)
            endings = [*_endings(path), *_endings(stem)]
            if posixpath.basename(stem).isdecimal():
                endings.append(_as_number(posixpath.basename(stem)))
            for ending in endings:
                self._by_ending[ending].append(row)

    def __call__(self, entries: Sequence[LabelRow]) -> list[list[int]]:
        """Return the images that each entry may stand for."""
        return [next(filter(None, map(self._closest, _readings(entry.item))), []) for entry in entries]

    def _closest(self, cell: str) -> list[int]:
        name = unicodedata.normalize("NFC", cell).replace("\\", "/").removeprefix("./")
        if not name:
            return []
        if name in self._by_path:
            return [self._by_path[name]]
        stem, suffix = posixpath.splitext(name)
        endings = _endings(name)
        if suffix.lower() in SUFFIXES:
            endings += _endings(stem)
        for ending in [*endings, _as_number(name)]:
            rows = [row for row in self._by_ending.get(ending, ()) if _folders_agree(self._paths[row], name)]
            if rows:
                return rows
        return []


def _as_number(name: str) -> str:
    """A spreadsheet turns 007 into 7 or 7.0."""
    return "#" + name.removesuffix(".0").lstrip("0")


def _readings(cell: str) -> list[str]:
    """Return the names that a cell may stand for, the literal one first."""
    # Label Studio exports URLs, and puts eight digits before the name of an upload.
    address = unquote(cell.split("?d=")[-1].partition("?")[0])
    readings = [cell, address, re.sub(r".*upload/(\d+/)?[0-9a-f]{8}-", "", address)]
    folder, _, name = cell.rpartition("/")
    if UNLABELLED.fullmatch(folder.partition("/")[0]):  # it may be in its class's folder now
        readings.append(name)
    return readings


def _endings(path: str) -> list[str]:
    parts = path.casefold().replace(" ", "_").split("/")  # an upload gets underscores for its spaces
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _folders_agree(path: str, cell: str) -> bool:
    """The cell may begin above the dataset's folder, but must not name another folder inside it."""
    ours, theirs = (reversed(name.casefold().split("/")[:-1]) for name in (path, cell))
    return all(one == other for one, other in zip(ours, theirs, strict=False))
