"""Reads Omniglot's three archives, zipped or unpacked."""

import io
import zipfile
from pathlib import Path, PurePosixPath

import numpy as np

from dataeff_core import Array
from dataeff_core.data import RemoteFile, Source

SIDE = 105
_DRAWINGS = 20
_BASE = "https://raw.githubusercontent.com/brendenlake/omniglot/master/python/"
Members = dict[tuple[str, ...], bytes]


def _members(path: Path) -> Members:
    """The bytes of each PNG and text file, by the parts of its path."""

    def is_wanted(name: PurePosixPath | Path) -> bool:
        return name.suffix in (".png", ".txt") and not name.name.startswith(".")

    if path.is_dir():
        return {
            file.relative_to(path).parts: file.read_bytes() for file in path.rglob("*") if is_wanted(file)
        }
    with zipfile.ZipFile(path) as archive:
        names = map(PurePosixPath, archive.namelist())
        return {name.parts: archive.read(str(name)) for name in names if is_wanted(name)}


def _ink(pictures: list[bytes]) -> Array:
    """One bit per pixel, set where there is ink."""
    from PIL import Image

    def bits(picture: bytes) -> Array:
        with Image.open(io.BytesIO(picture), formats=["PNG"]) as image:
            if image.size != (SIDE, SIDE):
                raise ValueError(f"it holds a picture of size {image.size}")
            return np.packbits(np.asarray(image.convert("L")) < 128, axis=1)

    return np.stack([bits(picture) for picture in pictures])


def _alphabets(split: str, members: Members) -> dict[str, Array]:
    drawings = {parts[-3:]: data for parts, data in members.items() if parts[-1].endswith(".png")}
    order = sorted(drawings)
    names = ["/".join(parts[:2]) for parts in order]
    classes, labels, counts = np.unique(names, return_inverse=True, return_counts=True)
    if np.any(counts != _DRAWINGS):
        raise ValueError(f"{classes[counts != _DRAWINGS][0]} does not have {_DRAWINGS} drawings")
    return {
        f"{split}_ink": _ink([drawings[parts] for parts in order]),
        f"{split}_labels": labels.astype(np.int64),
        f"{split}_classes": classes,
    }


def _runs(members: Members) -> dict[str, Array]:
    pictures = {"/".join(parts[-3:]): data for parts, data in members.items()}
    keys = sorted(parts for parts in members if parts[-1] == "class_labels.txt")
    rows: dict[str, list[tuple[str, int, int]]] = {"run_examples": [], "run_queries": []}
    for run, key in enumerate(keys):
        answers = dict(line.split() for line in members[key].decode().splitlines() if line.strip())
        examples = sorted(answers.values())
        rows["run_examples"] += [(name, label, run) for label, name in enumerate(examples)]
        rows["run_queries"] += [(name, examples.index(answers[name]), run) for name in sorted(answers)]
    arrays = {}
    for split, found in rows.items():
        arrays[f"{split}_ink"] = _ink([pictures[name] for name, _, _ in found])
        arrays[f"{split}_labels"], arrays[f"{split}_runs"] = np.array([row[1:] for row in found], np.int64).T
    return arrays


def _decode(file: RemoteFile, path: Path) -> dict[str, Array]:
    if file.name == "all_runs.zip":
        folders = path.parent.glob("run??") if path.name == "run01" else [path]
        return _runs({(f.name, *parts): data for f in folders for parts, data in _members(f).items()})
    return _alphabets(file.name.removeprefix("images_").removesuffix(".zip"), _members(path))


OMNIGLOT = Source(
    "omniglot",
    (
        RemoteFile(
            "images_background.zip", "68d2efa1b9178cc56df9314c21c6e718", (_BASE,), ("images_background",)
        ),
        RemoteFile(
            "images_evaluation.zip", "6b91aef0f799c5bb55b94e3f2daec811", (_BASE,), ("images_evaluation",)
        ),
        # This archive has no top folder, so unpacking it in place leaves run01 to run20 beside the others.
        RemoteFile(
            "all_runs.zip",
            "e8996daecdf12afeeb4a53a179f06b19",
            (_BASE + "one-shot-classification/",),
            ("all_runs", "run01"),
        ),
    ),
    _decode,
    fingerprint="be12c5715aa33c95",
)

# Characters per alphabet, so that a plan can be checked before anything is downloaded.
BACKGROUND_ALPHABETS = {
    "Alphabet_of_the_Magi": 20,
    "Anglo-Saxon_Futhorc": 29,
    "Arcadian": 26,
    "Armenian": 41,
    "Asomtavruli_(Georgian)": 40,
    "Balinese": 24,
    "Bengali": 46,
    "Blackfoot_(Canadian_Aboriginal_Syllabics)": 14,
    "Braille": 26,
    "Burmese_(Myanmar)": 34,
    "Cyrillic": 33,
    "Early_Aramaic": 22,
    "Futurama": 26,
    "Grantha": 43,
    "Greek": 24,
    "Gujarati": 48,
    "Hebrew": 22,
    "Inuktitut_(Canadian_Aboriginal_Syllabics)": 16,
    "Japanese_(hiragana)": 52,
    "Japanese_(katakana)": 47,
    "Korean": 40,
    "Latin": 26,
    "Malay_(Jawi_-_Arabic)": 40,
    "Mkhedruli_(Georgian)": 41,
    "N_Ko": 33,
    "Ojibwe_(Canadian_Aboriginal_Syllabics)": 14,
    "Sanskrit": 42,
    "Syriac_(Estrangelo)": 23,
    "Tagalog": 17,
    "Tifinagh": 55,
}
