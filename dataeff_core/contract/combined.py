"""Several regularizers as one."""

from typing import Any

import attrs


@attrs.frozen
class Combined:
    parts: tuple[Any, ...]
