"""Reads a suite from TOML."""

import tomllib
from pathlib import Path
from typing import Any

import attrs

from dataeff_core.base.errors import InputError, unknown
from dataeff_core.base.limits import MAX_TEXT_BYTES
from dataeff_core.contract.suite import Block, Suite


def read_suite(path: str | Path) -> Suite:
    """Read a TOML file. Keys at the top are defaults for each `[[blocks]]`, or are the only block."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_TEXT_BYTES:,} bytes.")
        return _structure(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(f"Cannot read the suite {path}: save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError, InputError) as error:
        raise InputError(f"Cannot read the suite {path}: {error}") from None


def _structure(top: dict[str, Any]) -> Suite:
    summary, tables = top.pop("summary", ""), top.pop("blocks", [{}])
    if not isinstance(tables, list) or not tables or not all(isinstance(table, dict) for table in tables):
        raise InputError("start each block with the line [[blocks]].")
    keys = list(attrs.fields_dict(Block))
    for table, valid in [(top, [*keys, "summary", "blocks"]), *((table, keys) for table in tables)]:
        for key in table:
            if key not in valid:
                raise unknown("key", key, valid)
    return Suite(str(summary), tuple(Block(**top | table) for table in tables))
