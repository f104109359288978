"""A trial in transit, with the user's code that a worker could not import."""

import io
import types
from typing import Any

import attrs
import cloudpickle

from dataeff_core.base.local_modules import LocalModule, serve
from dataeff_core.catalog.origins import Origin, PluginFile
from dataeff_core.planning.trial import Trial


def origins_of(trial: Trial) -> list[Origin]:
    return [origin for choice in trial.combination.choices.values() for origin in choice.origins]


@attrs.frozen
class TrialPayload:
    """A pickled trial, with the plugin files and modules that must be loaded before it."""

    files: tuple[PluginFile, ...]
    payload: bytes
    modules: tuple[LocalModule, ...] = ()

    @classmethod
    def pack(cls, trial: Trial) -> "TrialPayload":
        origins = origins_of(trial)
        files = tuple({origin.file: None for origin in origins if origin.file})
        modules = tuple({module: None for origin in origins for module in origin.modules})
        pickler = _Pickler(pickled := io.BytesIO())
        pickler.dump((trial, pickler.script))  # the first fills the second
        return cls(files, pickled.getvalue(), modules)

    def open(self) -> Trial:
        return self.contents()[0]

    def contents(self) -> tuple[Trial, dict[str, Any]]:
        """The trial, and by name the classes and functions of the user's script that it uses."""
        serve(self.modules)
        for file in self.files:
            file.load()
        trial, script = cloudpickle.loads(self.payload)
        return trial, script


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.script: dict[str, Any] = {}

    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, type | types.FunctionType)
        if is_code and value.__module__ == "__main__" and value.__qualname__.isidentifier():
            self.script.setdefault(value.__qualname__, value)  # a decorator's wrapper comes first
        return super().reducer_override(value)
