"""The result of one check."""

import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, Literal

import attrs

from dataeff_core import ContractError, Data, InputError, Samples, Target
from dataeff_core.contract import item_bytes

Check = Callable[..., None]
"""Takes an entry and `Examples`. Its name is shown, and its docstring says how to mend an exception."""


@attrs.frozen
class Examples:
    """The kind of label that a check uses, and the data that it may try besides its own toys."""

    target: Target
    datasets: Sequence[Data] = ()


class Unmet(Exception):
    """The check cannot run here."""


@attrs.frozen
class Finding:
    subject: str
    check: str
    status: Literal["passed", "failed", "skipped", "warning"]
    message: str = ""

    def __str__(self) -> str:
        return f"{self.subject}: {self.check}: {self.status}{'. ' if self.message else ''}{self.message}"


def require(condition: object, message: str) -> None:
    if not condition:
        raise ContractError(message)


def attempt(subject: str, check: Check, instance: Any, examples: Examples) -> Finding:
    name = check.__name__.replace("_", " ")
    try:
        with redirect_stdout(sys.stderr):
            check(instance, examples)
    except Unmet as reason:
        return Finding(subject, name, "skipped", str(reason))
    except (ContractError, InputError) as error:
        return Finding(subject, name, "failed", str(error))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        libraries = {"site-packages", "dataeff_core", "dataeff_authoring"}
        own = [frame for frame in frames if libraries.isdisjoint(Path(frame.filename).parts)]
        last = (own or frames)[-1]
        place = f"{Path(last.filename).name}, line {last.lineno}"
        return Finding(
            subject,
            name,
            "failed",
            f"{type(error).__name__}: {error} ({place}). {check.__doc__ or ''}".strip(),
        )
    return Finding(subject, name, "passed")


def item_hashes(samples: Samples) -> set[int]:
    return {hash(item_bytes(item)) for item in samples.items}
