"""The CSV files of `predict` and `suggest`. Labels that someone typed are never overwritten."""

import csv
from pathlib import Path
from typing import Any

from dataeff_core.base.errors import InputError
from dataeff_core.base.files import replace_file
from dataeff_core.render.export import as_csv

Row = dict[str, Any]


def require_replaceable(out: Path, *, as_predictions: bool) -> None:
    """Only a list that nobody filled in is, and predictions by predictions."""
    if out.suffix.lower() != ".csv":
        raise InputError(f"The list is written as CSV. Name it {out.stem or 'list'}.csv.")
    if not out.exists():
        return
    with out.open(encoding="utf-8-sig", errors="replace") as file:
        rows = csv.reader(line[:10_000] for line in file)
        header = next(rows, None)
        is_empty = header is None or (header == ["item", "label"] and not any(any(row[1:]) for row in rows))
    if not is_empty and not (as_predictions and header == ["item", "label", "confidence"]):
        raise InputError(f"{out} exists, and may hold labels of yours. Choose another name, or delete it.")


def write_rows(out: Path, rows: list[Row]) -> None:
    text = as_csv(rows).rstrip("\n") + "\n"
    out.parent.mkdir(parents=True, exist_ok=True)
    # Excel takes a file for UTF-8 only if it begins with a mark.
    replace_file(out, text.encode("utf-8" if text.isascii() else "utf-8-sig", "surrogateescape"))
