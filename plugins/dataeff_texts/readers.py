"""Reads the publishers' files as pairs of a text and its class's readable name, by split."""

import csv
import html
import json
import re
from collections import Counter
from pathlib import Path

from dataeff_core.data import stream

Splits = dict[str, list[tuple[str, str]]]

_TREC = {
    "ABBR": "abbreviation",
    "DESC": "description",
    "ENTY": "entity",
    "HUM": "person",
    "LOC": "location",
    "NUM": "number",
}
_SST2 = {"0": "negative", "1": "positive"}
_AG_NEWS = {"1": "world", "2": "sports", "3": "business", "4": "science and technology"}
_CLINC150_SPLITS = {"train": "train", "validation": "val", "test": "test", "out_of_scope": "oos_test"}
_AG_NEWS_TEST_EVERY = 5


def _readable(intent: str) -> str:
    return intent.replace("_", " ").strip("?").lower()


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        try:
            return list(csv.reader(file, strict=True))
        except csv.Error as error:
            raise ValueError(error) from None


def _lines(path: Path, encoding: str) -> list[list[str]]:
    """Return each line's first word, and the rest."""
    with path.open(encoding=encoding) as file:
        return [line.split(" ", 1) for line in file]


def banking77(path: Path) -> Splits:
    return {path.stem: [(text, _readable(intent)) for text, intent in _rows(path)[1:]]}


def clinc150(path: Path) -> Splits:
    published = json.loads(path.read_bytes())
    return {
        split: [(text, _readable(intent)) for text, intent in published[key]]
        for split, key in _CLINC150_SPLITS.items()
    }


def trec(path: Path) -> Splits:
    pairs = [(text, _TREC[label.partition(":")[0]]) for label, text in _lines(path, "latin-1")]
    return {"train" if path.name.startswith("train") else "test": pairs}


def sst2(path: Path) -> Splits:
    return {path.suffix[1:]: [(text, _SST2[label]) for label, text in _lines(path, "utf-8")]}


def ag_news(path: Path) -> Splits:
    """Cut a test set from the one file: every fifth item of each class, in a fixed shuffled order."""
    rows, seen = _rows(path), Counter[str]()
    splits: Splits = {"train": [], "test": []}
    for row in stream("ag-news").permutation(len(rows)):
        label, title, body = rows[row]
        seen[label] += 1
        # The file has a backslash for each line break, and a space for the & of most HTML entities.
        text = html.unescape(re.sub(r" (#\d+|quot|amp);", r"&\1;", f"{title}. {body}")).replace("\\", " ")
        splits["train" if seen[label] % _AG_NEWS_TEST_EVERY else "test"].append((text, _AG_NEWS[label]))
    return splits
