"""Where an entry's code comes from, and a digest that changes when that code does."""

import importlib.util
import sys
import types
from pathlib import Path

import attrs

from dataeff_core.base.code import code_of, package_digest
from dataeff_core.base.digests import fingerprint
from dataeff_core.base.errors import InputError
from dataeff_core.base.local_modules import LocalModule, find_local_modules, serving


@attrs.frozen
class PluginFile:
    """A `--plugin` file. Its text travels with each trial, so workers run exactly what was planned."""

    path: Path
    source: str
    modules: tuple[LocalModule, ...] = ()
    """The user's own modules that it imports."""

    @classmethod
    def read(cls, path: Path) -> "PluginFile":
        try:
            source = importlib.util.decode_source(path.read_bytes())
        except (OSError, SyntaxError, UnicodeDecodeError) as error:
            raise InputError(f"Cannot read the plugin file {path}: {error}") from None
        return cls(path, source)._with_modules()

    def _with_modules(self) -> "PluginFile":
        imports = LocalModule("", self.path, self.source).imports()
        return attrs.evolve(self, modules=find_local_modules(imports, self.path.parent))

    @property
    def digest(self) -> str:
        return fingerprint(self.source, *(module.source for module in self.modules))

    def settled(self) -> "PluginFile":
        """Only running a file shows what it imports from folders that it adds to sys.path itself."""
        self.load()
        return self._with_modules()

    @property
    def module_name(self) -> str:
        return f"dataeff_file_{fingerprint(self.path.stem, self.digest)}"

    def load(self) -> types.ModuleType:
        name = self.module_name
        if name not in sys.modules:
            if str(self.path.parent) not in sys.path:
                sys.path.append(str(self.path.parent))  # so that it can import its neighbours
            module = sys.modules[name] = types.ModuleType(name)
            try:
                with serving(self.modules):
                    LocalModule(name, self.path, self.source).exec_module(module)
            except BaseException:
                del sys.modules[name]
                raise
            loaded_files[name] = self
        return sys.modules[name]


loaded_files: dict[str, PluginFile] = {}
"""Those that this process has run, by module name."""


@attrs.frozen
class Origin:
    """An installed package (it has a `version`), a plugin file, or a class from a script.

    The last two are identified by all their code, which includes `modules`. `doubts` says what it misses.
    """

    package: str
    version: str | None = None
    file: PluginFile | None = None
    script_digest: str | None = None
    modules: tuple[LocalModule, ...] = ()
    doubts: tuple[str, ...] = ()
    bundled: bool = False

    @classmethod
    def of_class(cls, entry: type, file: PluginFile | None = None) -> "Origin":
        code = code_of(entry, with_state=file is None)  # a file's text covers its values
        if file is None:
            package, digest, modules = "script", code.digest, code.modules
        else:
            package = file.path.stem
            digest = fingerprint(file.digest, *code.file_digests) if code.file_digests else file.digest
            modules = file.modules
        texts = [*modules, *([LocalModule(package, file.path, file.source)] if file else [])]
        computed = [f"what {text.path.name} loads by name" for text in texts if text.computes_imports()]
        return cls(package, None, file, digest, modules, (*computed, *code.doubts))

    @property
    def installed(self) -> bool:
        return self.version is not None

    @property
    def digest(self) -> str:
        return self.script_digest or (self.file.digest if self.file else package_digest(self.package))
