"""The one rule for every file that a command writes: it never replaces labels, data or a registry."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dataeff_core.base.errors import InputError
from dataeff_core.store.storage import looks_like_registry

_DATA_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods", ".parquet", ".npz")


def require_replaceable(out: Path, inputs: Iterable[Path] = (), *, by_predictions: bool = False) -> None:
    """Refuse to overwrite a registry, one of the command's `inputs`, or a file that may hold labels.

    Of tables, these may be replaced: a list that nobody filled in, a report, and predictions by predictions.
    """
    if out.suffix == ".journal" or looks_like_registry(out):
        raise InputError(f"--out {out} would overwrite a registry. Choose another file.")
    if not out.is_file() or not out.stat().st_size:
        return
    with out.open(encoding="utf-8-sig", errors="replace") as file:
        first = file.readline(100_000)
        header = re.split(r'["\s]*[,;\t|]["\s]*', first.replace("\0", "").casefold().strip('"\n\ufffd'))
        with suppress(csv.Error):
            is_list = first.startswith("item,label") and header[1] == "label"
            if is_list and not any("".join(row[1:2]).strip() for row in csv.reader(file)):
                return
    is_table = out.suffix.lower() in _DATA_SUFFIXES or "label" in header
    has_entries = {"dataset", "learner", "protocol"} <= set(header) and "label" not in header
    is_report = has_entries or first in ("[\n", "[]\n") or first.startswith('{"id":')
    is_predictions = header[:2] == ["item", "label"] and header[2:3] in (["confidence"], ["unfamiliar"])
    is_input = any(path.exists() and path.samefile(out) for path in inputs)
    if is_input or (is_table and not is_report and not (is_predictions and by_predictions)):
        raise InputError(f"{out} exists, and may hold labels of yours. Choose another name, or delete it.")
