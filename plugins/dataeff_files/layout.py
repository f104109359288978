"""Finds the images of a folder tree, with their splits and classes."""

import os
import unicodedata
from collections import Counter
from pathlib import Path

import attrs

from dataeff_core import InputError
from dataeff_core.data import notices
from dataeff_files.pictures import SUFFIXES

_SPLITS = {
    "train": ("train", "training"),
    "validation": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}


@attrs.frozen
class Found:
    split: str
    class_name: str
    name: str
    path: Path


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def _composed(name: str) -> str:
    """macOS stores an accent apart from its letter, which must not make another name."""
    return unicodedata.normalize("NFC", name)


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not _is_clutter(path.name))


def _split_folders(root: Path) -> dict[str, Path]:
    folders = _subfolders(root)
    splits = {
        split: folder
        for folder in folders
        for split, names in _SPLITS.items()
        if folder.name.lower() in names
    }
    if "train" not in splits or not _subfolders(splits["train"]):  # "train" may be a class, beside "truck"
        if len(folders) == 1 and _subfolders(folders[0]):
            raise InputError(
                f"{root} holds only the folder {folders[0].name!r}. Did you mean path={str(folders[0])!r}?"
            )
        if "train" in splits and len(splits) == len(folders):
            raise InputError(f"{splits['train']} needs one sub-folder for each class.")
        inner = {tuple(path.name for path in _subfolders(folder)) for folder in folders}
        if len(inner) == 1 and all(inner) and any("train" in folder.name.lower() for folder in folders):
            names = ", ".join(folder.name for folder in folders)
            raise InputError(f"In {root}, {names} look like splits. Name them train, val and test.")
        return {"train": root}
    if others := [folder.name for folder in folders if folder not in splits.values()]:
        raise InputError(
            f"{root} has {others[0]!r} beside its train folder. Only val and test may stand there."
        )
    return splits


def find_images(root: Path) -> list[Found]:
    if not root.is_dir():
        raise InputError(f"There is no folder {root}.")
    found = []
    ignored: Counter[str] = Counter()
    for split, parent in _split_folders(root).items():
        if not (classes := _subfolders(parent)):
            raise InputError(f"{parent} needs one sub-folder for each class.")
        if loose := [
            p
            for p in parent.iterdir()
            if p.suffix.lower() in SUFFIXES and p.is_file() and not _is_clutter(p.name)
        ]:
            notices.warning("%d images in no class folder are left out, such as %s.", len(loose), loose[0])
        for folder in classes:
            files = _files_below(folder)
            images = [path for path in files if path.suffix.lower() in SUFFIXES]
            ignored.update(
                path.suffix.lower() or path.name for path in files if path.suffix.lower() not in SUFFIXES
            )
            if not images:
                raise InputError(
                    f"The class {folder.name!r} is empty: {folder} holds no {', '.join(sorted(SUFFIXES))}."
                )
            found += [Found(split, _composed(folder.name), _composed(path.name), path) for path in images]
    if ignored:
        notices.warning("Files that are not images are left out of %s: %s.", root, dict(ignored))
    return found


def _files_below(folder: Path) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        files += [Path(parent, name) for name in sorted(names) if not _is_clutter(name)]
    return files
