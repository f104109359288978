"""Where an entry's code comes from, and a digest that changes when that code does."""

import ast
import importlib.util
import re
import sys
import types
from pathlib import Path

import attrs

from dataeff_core.base.code import code_of, files_named_in, package_digest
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
    files: tuple[str, ...] = ()
    """Digests of the files that it and those modules name by a Path."""

    @classmethod
    def read(cls, path: Path) -> "PluginFile":
        try:
            source = importlib.util.decode_source(path.read_bytes())
        except (OSError, SyntaxError, UnicodeDecodeError) as error:
            raise InputError(f"Cannot read the plugin file {path}: {error}") from None
        return cls(path, source)._with_modules()

    def _with_modules(self) -> "PluginFile":
        imports = LocalModule("", self.path, self.source).imports()
        modules = find_local_modules(imports, self.path.parent)
        texts = [LocalModule("", self.path, self.source), *modules]
        return attrs.evolve(
            self, modules=modules, files=tuple(d for text in texts for d in files_named_in(text)[0])
        )

    @property
    def digest(self) -> str:
        return fingerprint(self.source, *(module.source for module in self.modules), *self.files)

    def source_for(self, cls: type) -> str:
        """Return its text without the classes and functions that this class cannot reach, such as a head."""
        statements = ast.parse(self.source).body
        others = {s.name: s for s in statements if isinstance(s, ast.ClassDef | ast.FunctionDef)}
        if cls.__qualname__ not in others or cls.__module__ != self.module_name:
            return self.source
        kept = [s for s in statements if s not in others.values()] + [others.pop(cls.__qualname__)]
        for statement in kept:  # it grows
            names = sorted({node.id for node in ast.walk(statement) if isinstance(node, ast.Name)})
            if {"globals", "eval"}.intersection(names):
                return self.source
            kept += [others.pop(name) for name in names if name in others]
        # A decorator may register what it decorates.
        kept += [s for s in others.values() if not all(map(_is_plain, s.decorator_list))]
        return "\n".join(map(ast.dump, kept))

    def settled(self) -> "PluginFile":
        """Run the file, to find also what it imports from folders that it adds to sys.path."""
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


def _is_plain(decorator: ast.expr) -> bool:
    return bool(
        re.match(r"(\w+\.)*(hookimpl|frozen|define|dataclass|cache|lru_cache)\b", ast.unparse(decorator))
    )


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
    class_digest: str | None = None
    """Of the part of a plugin file that the entry can reach."""
    install_from: str | None = None
    """Where others can get a third party's package."""
    module: str = attrs.Factory(lambda self: self.package, takes_self=True)
    """The package that holds the code. It differs from `package`, which ids name, if the entry has moved."""

    def for_entry(self, entry: type) -> "Origin":
        """Return the origin of one of this package's entries."""
        is_own = entry.__module__.partition(".")[0] == self.module
        # A subclass is a new entry, and has not moved.
        recorded = vars(entry).get("recorded_package") if is_own else None
        return attrs.evolve(self, package=recorded) if isinstance(recorded, str) else self

    @classmethod
    def of_class(cls, entry: type, file: PluginFile | None = None) -> "Origin":
        code = code_of(entry, with_state=file is None)  # a file's text covers its values
        own = None
        if file is None:
            package, digest, modules = "script", code.digest, code.modules
        else:
            package = file.path.stem
            digest = fingerprint(file.digest, *code.file_digests) if code.file_digests else file.digest
            modules = file.modules
            own = fingerprint(
                file.source_for(entry), *(m.source for m in modules), *file.files, *code.file_digests
            )
        texts = [*modules, *([LocalModule(package, file.path, file.source)] if file else [])]
        computed = [f"what {text.path.name} loads by name" for text in texts if text.computes_imports()]
        unseen = [doubt for text in texts for doubt in files_named_in(text)[1]]
        return cls(package, None, file, digest, modules, (*computed, *unseen, *code.doubts), class_digest=own)

    @property
    def installed(self) -> bool:
        return self.version is not None

    @property
    def is_third_party(self) -> bool:
        return self.installed and not self.bundled

    @property
    def digest(self) -> str:
        return self.script_digest or (self.file.digest if self.file else package_digest(self.module))


def third_party_digest(package: str) -> str:
    """Return a digest of a package as it is on disk now.

    If it is installed for editing, that covers the user's other modules and the files that it uses.
    """
    modules = find_local_modules([package])
    others = [module.source for module in modules if module.name.partition(".")[0] != package]
    files = [digest for module in modules for digest in files_named_in(module)[0]]
    digest = package_digest.__wrapped__(package)
    return fingerprint(digest, *others, *files) if others or files else digest


_digests_at_import: dict[str, str] = {}


def forget_if_edited(package: str) -> str:
    """Return a package's digest. If it was edited since this process imported it, it is imported anew."""
    digest = third_party_digest(package)
    if _digests_at_import.get(package, digest) != digest:
        names = {package, *(module.name for module in find_local_modules([package]))}
        for name in [name for name in sys.modules if name.partition(".")[0] in names]:
            del sys.modules[name]
        package_digest.cache_clear()
    _digests_at_import[package] = digest
    return digest
