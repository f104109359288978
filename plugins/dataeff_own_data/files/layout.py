"""Finds the images of a folder tree, with their splits and classes."""

import os
import re
import unicodedata
from collections import Counter
from pathlib import Path

import attrs

from dataeff_core import InputError
from dataeff_core.data import notices
from dataeff_own_data.files import formats
from dataeff_own_data.files.pictures import SUFFIXES
from dataeff_own_data.reading.pictures import is_contact_sheet

_SPLITS = {"train": "train|training", "validation": "val|valid|validation|dev", "test": "test|testing"}
_SPLIT_NAME = r"(.*[-_. ])?({})[-_. ]?(set|data|dataset|images|imgs|dir|split|\d+)?"
UNLABELLED = re.compile(r"_?(un|not?[-_ ]?)label(l?ed|s)?([-_ ]\w+)?", re.IGNORECASE)
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}


@attrs.frozen
class ImageFile:
    """An image file. `class_name` is the name of its class's folder, or "" if it is in none."""

    split: str
    class_name: str
    name: str
    path: Path

    def item(self, root: Path) -> str:
        """Return its name in a list: its path below the dataset's folder."""
        return unicodedata.normalize("NFC", "/".join(self.path.parts[len(root.parts) :]))


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def _subfolders(folder: Path) -> list[Path]:
    names = (entry.name for entry in os.scandir(folder) if entry.is_dir())
    return sorted(folder / name for name in names if not _is_clutter(name))


def _class_folders(folder: Path) -> list[Path]:
    return [path for path in _subfolders(folder) if not UNLABELLED.fullmatch(path.name)]


def _split_of(folder: Path) -> str | None:
    for split, words in _SPLITS.items():
        if re.fullmatch(_SPLIT_NAME.format(words), folder.name.lower()):
            return split
    return None


def _split_folders(root: Path) -> dict[str, Path]:
    """Return each split's folder; none if the folders are classes, as "train" is beside "truck"."""
    folders = _class_folders(root)
    splits = {}
    for folder in folders:
        split = _split_of(folder)
        if split:
            splits[split] = folder
    others = [folder.name for folder in folders if folder not in splits.values()]
    if "train" not in splits:
        return {}
    is_plain = splits["train"].name.lower() in ("train", "training")
    if others and not (_subfolders(splits["train"]) and (is_plain or len(splits) > 1)):
        return {}
    if others:
        raise InputError(
            f"{root} has {others[0]!r} beside its train folder. Only val, test and unlabelled may be there."
        )
    return {split: _unwrapped(folder) for split, folder in splits.items()}


def _unwrapped(folder: Path) -> Path:
    """An unpacked archive often repeats its name."""
    inner = folder / folder.name
    return inner if _subfolders(folder) == [inner] else folder


def find_images(root: Path) -> list[ImageFile]:
    """Return all images below a folder, with the splits and classes that their folders give them."""
    if not root.is_dir():
        raise InputError(f"There is no folder {root}.")
    places = {
        folder: (split, folder.name if folder != parent else "")
        for split, parent in (_split_folders(root) or {"train": root}).items()
        for folder in (parent, *_class_folders(parent))
    }
    found = []
    for path in images_below(root):
        if path.parent not in places:
            places[path.parent] = next((places[p] for p in path.parents if p in places), ("train", ""))
        found.append(ImageFile(*places[path.parent], unicodedata.normalize("NFC", path.name), path))
    return found


def require_class_folders(root: Path, found: list[ImageFile]) -> None:
    """Refuse a tree whose folders cannot be the classes."""
    splits = _split_folders(root)
    folders = _class_folders(root)
    if not splits:
        if len(folders) == 1 and len(_class_folders(folders[0])) > 1:
            raise InputError(
                f"{root} holds only the folder {folders[0].name!r}. Did you mean path={str(folders[0])!r}?"
            )
        inner = {tuple(path.name.lower() for path in _subfolders(folder)) for folder in folders}
        if len(inner) == 1 and all(inner) and any("train" in folder.name.lower() for folder in folders):
            names = ", ".join(folder.name for folder in folders)
            raise InputError(f"In {root}, {names} look like splits. Name them train, val and test.")
    elif not _class_folders(splits["train"]):
        raise InputError(f"{splits['train']} needs one sub-folder for each class, or give labels=FILE.csv.")
    filled = {(item.split, item.class_name) for item in found}
    for split, parent in (splits or {"train": root}).items():
        for folder in _class_folders(parent):
            if (split, folder.name) not in filled:
                raise InputError(
                    f"The class {folder.name!r} is empty: {folder} holds no {', '.join(sorted(SUFFIXES))}."
                )


def images_below(folder: Path) -> list[Path]:
    """Return the image files below a folder, without contact sheets."""
    images = []
    ignored: Counter[str] = Counter()
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        beside_lists = (f"{name[:-4]}.png" for name in names if name.lower().endswith(".csv"))
        sheets = {name for name in beside_lists if is_contact_sheet(Path(parent, name))}
        for path in (Path(parent, name) for name in sorted(set(names) - sheets) if not _is_clutter(name)):
            if path.suffix.lower() in SUFFIXES:
                images.append(path)
            elif path.suffix.lower() not in (*formats.SUFFIXES, ".dataeff", ".bak"):
                ignored[path.suffix.lower() or path.name] += 1
    if ignored:
        notices.warning("Files that are not images are left out of %s: %s.", folder, dict(ignored))
    if not images:
        raise InputError(f"{folder} holds no {', '.join(sorted(SUFFIXES))}.")
    return images
