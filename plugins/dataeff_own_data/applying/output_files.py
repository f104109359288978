"""The lists that the commands give, and how they are written."""

import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dataeff_core import InputError
from dataeff_core.base import as_csv
from dataeff_core.store import require_replaceable, write_output

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
_NEGATIVE_NUMBER = re.compile(r"-(0|[1-9][0-9]*)(\.[0-9]+)?")


class Rows(list[Row]):
    """A list of dicts, one for each line of a CSV file. A notebook shows it as a table."""

    def to_frame(self) -> "pd.DataFrame":
        """Return the rows as a DataFrame, with the index of the DataFrame that the items came from."""
        import pandas as pd

        frame = pd.DataFrame(self)
        return frame.set_index("index") if "index" in frame else frame

    def to_csv(self) -> str:
        """Return the rows as CSV, in which no text can run as a formula."""
        return as_csv([{name: _number_if_negative(cell) for name, cell in row.items()} for row in self])

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=60)


def _number_if_negative(cell: Any) -> Any:
    """Turn a negative number from text into a number, which gets no apostrophe before its sign."""
    if isinstance(cell, str) and _NEGATIVE_NUMBER.fullmatch(cell):
        return Decimal(cell)
    return cell


def require_list_name(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse a name under which a list must not be written."""
    if out.suffix.lower() != ".csv":
        raise InputError(f"The list is written as CSV. Name it {out.stem or 'list'}.csv.")
    require_replaceable(out, inputs)


def write_rows(out: Path, rows: Rows, inputs: Iterable[Path]) -> None:
    """Write a list as a CSV file."""
    text = rows.to_csv() + "\n"
    # Excel takes a file for UTF-8 only if it begins with a mark.
    encoding = "utf-8" if text.isascii() else "utf-8-sig"
    write_output(out, text.encode(encoding, "backslashreplace"), inputs)
