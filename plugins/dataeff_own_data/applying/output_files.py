"""The lists that the commands give, and how they are written."""

import hashlib
import itertools
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dataeff_core import InputError
from dataeff_core.base import as_csv, notices, replace_file
from dataeff_core.data import cache_folder
from dataeff_core.store import require_replaceable

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]


class Rows(list[Row]):
    """A list of dicts, one for each line of a CSV file. A notebook shows it as a table."""

    def to_frame(self) -> "pd.DataFrame":
        """Return the rows as a DataFrame, with the index of the DataFrame that the items came from."""
        import pandas as pd

        frame = pd.DataFrame(self)
        return frame.set_index("index") if "index" in frame else frame

    def to_csv(self) -> str:
        """Return the rows as CSV, in which no text can run as a formula."""

        def plain(cell: Any) -> Any:  # a negative number needs no apostrophe
            return (
                Decimal(cell)
                if isinstance(cell, str) and re.fullmatch(r"-(0|[1-9][0-9]*)(\.[0-9]+)?", cell)
                else cell
            )

        return as_csv([{key: plain(cell) for key, cell in row.items()} for row in self])

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=60)


def require_list_name(out: Path, inputs: Iterable[Path], *, by_predictions: bool = False) -> None:
    if out.suffix.lower() != ".csv":
        raise InputError(f"The list is written as CSV. Name it {out.stem or 'list'}.csv.")
    require_replaceable(out, inputs, by_predictions=by_predictions)


def write_rows(out: Path, rows: Rows, inputs: Iterable[Path], *, by_predictions: bool = False) -> None:
    """Write a CSV file. If someone has edited the one that it replaces, a copy of that is kept."""
    text = rows.to_csv() + "\n"
    # Excel takes a file for UTF-8 only if it begins with a mark.
    content = text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")
    require_list_name(out, inputs, by_predictions=by_predictions)  # labels may have been saved meanwhile
    if out.is_file() and (old := out.read_bytes()) and not _receipt(old).exists():
        names = (out.with_name(f"{out.name}.{number}.bak") for number in itertools.count(1))
        copy = shutil.copy2(out, next(name for name in names if not name.exists()))
        notices.warning("%s may have been edited, so it is kept as %s.", out, copy)
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, content)
    with suppress(OSError):
        _receipt(content).parent.mkdir(parents=True, exist_ok=True)
        _receipt(content).touch()


def _receipt(content: bytes) -> Path:
    """Return the empty file which, if it exists, says that a command wrote exactly this."""
    return cache_folder() / "written" / hashlib.sha256(content).hexdigest()
