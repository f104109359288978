"""All that decides an encoder: its code, its parameters and its weights."""

import os
from collections.abc import Container
from pathlib import Path
from typing import Any

import attrs

from dataeff_core.base.code import class_digest, package_digest, planned_code, value_digest
from dataeff_core.base.digests import fingerprint
from dataeff_core.base.local_modules import is_library
from dataeff_core.base.values import map_leaves
from dataeff_core.contract.traits import Traits
from dataeff_core.data.cache import stamped_digest


def encoder_key(encoder: Any, *, without: Container[str] = ()) -> str:
    """Of an attrs instance. The parameters in `without` have no part in its features."""
    cls = type(encoder)
    packages = [base.__module__.partition(".")[0] for base in cls.__mro__[:-1]]
    # FrozenLearner itself computes no feature, so a new dataeff keeps other people's features.
    code = [package_digest(p) for p in packages if p not in ("__main__", "dataeff_core") and is_library(p)]
    if packages[0] == "__main__" or not is_library(packages[0]) or "<locals>" in cls.__qualname__:
        code.append(planned_code.get(cls) or class_digest(cls))
    values = [
        (f.name, getattr(encoder, f.name)) for f in attrs.fields(cls) if f.init and f.name not in without
    ]
    traits = Traits.of(encoder, "learner")
    return fingerprint(
        cls.__qualname__,
        *code,
        str(traits.revision),
        value_digest(map_leaves(_with_content, values)),
        traits.weights_digest(True) or "",
    )


def _with_content(value: Any) -> Any:
    is_place = isinstance(value, Path) or (isinstance(value, str) and os.path.isabs(value))
    if not is_place or not os.path.exists(value) or Path.cwd().is_relative_to(Path(value).resolve()):
        return value
    return str(value) if Path(value).suffix == ".log" else stamped_digest(Path(value))
