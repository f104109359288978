"""Finds plugins and collects their entries. A broken plugin is named and left out."""

import functools
import importlib.metadata
import importlib.util
import json
import re
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import attrs
import pluggy

from dataeff_core.base.errors import InputError, near_matches, notices, unknown
from dataeff_core.base.spec import Spec, parse
from dataeff_core.catalog.combining import combined
from dataeff_core.catalog.dev import choose_protocol
from dataeff_core.catalog.entries import DEFAULT_ENTRIES, Choice, Entry, defect
from dataeff_core.catalog.heads import takes_head, with_head, with_probe_for
from dataeff_core.catalog.origins import Origin, PluginFile, forget_if_edited
from dataeff_core.catalog.suite_file import read_suite
from dataeff_core.contract import hooks
from dataeff_core.contract.interfaces import REQUIRED_METHOD
from dataeff_core.contract.suite import Suite
from dataeff_core.contract.targets import CLASS, Target

_ENTRY_HOOKS = {f"dataeff_{kind}s": kind for kind in (*REQUIRED_METHOD, "suite")}
_HOOKS = [name for name in vars(hooks) if name.startswith("dataeff_")]


@attrs.define
class Plugin:
    name: str
    origin: Origin
    provides: list[str] = attrs.Factory(list)
    problems: list[str] = attrs.Factory(list)

    def load_package(self, point: importlib.metadata.EntryPoint) -> object:
        if not self.origin.bundled:
            self.origin = attrs.evolve(self.origin, script_digest=forget_if_edited(self.origin.module))
        return point.load()

    def load_file(self) -> object:
        assert self.origin.file
        file = self.origin.file.settled()
        self.origin = attrs.evolve(self.origin, file=file)
        return file.load()

    def complain(self, problem: str) -> None:
        self.problems.append(problem)
        notices.warning("Plugin %s: %s", self.name, problem)


class Catalog:
    """The entries of every installed plugin, and of the plugin `files`."""

    def __init__(self, files: Iterable[str | Path] | Path = ()) -> None:
        self.plugins: list[Plugin] = []
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in REQUIRED_METHOD}
        self._bundled_learners: dict[str, Entry] = {}
        self.suites: dict[str, Suite] = {}
        self._owners: dict[tuple[str, str], list[Plugin]] = defaultdict(list)
        self._manager = _new_manager()
        core = Origin(
            "dataeff_core", importlib.metadata.version("dataeff"), script_digest="none", bundled=True
        )
        for (kind, name), cls in DEFAULT_ENTRIES.items():
            self.entries[kind][name] = Entry(kind, name, cls, core)
        for point in _entry_points():
            plugin = Plugin(point.name, _origin_of(point))
            self._load(plugin, functools.partial(plugin.load_package, point))
        files = [files] if isinstance(files, str | Path) else files
        for path in dict.fromkeys(Path(file).expanduser().resolve() for file in files):
            plugin = Plugin(path.name, Origin(path.stem, file=PluginFile.read(path)))
            self._load(plugin, plugin.load_file)

    @property
    def hooks(self) -> pluggy.HookRelay:
        """The hooks of its plugins, to be called by name."""
        return self._manager.hook

    def add(self, kind: str, name: str, cls: type) -> None:
        """Register a class from a script or a notebook."""
        if problem := defect(kind, name, cls):
            raise InputError(f"The {kind} {name!r} cannot be used: {problem}.")
        if (known := self.entries[kind].get(name)) and known.cls is cls:
            return
        if owners := self._rivals(kind, name, "your script"):
            raise InputError(f"The name {name!r} is taken by a {kind} of {owners[0].name}. Choose another.")
        self.entries[kind][name] = Entry(kind, name, cls, Origin.of_class(cls))

    def entry(self, kind: str, name: str) -> Entry:
        self._require(kind, name, self.entries[kind])
        return self.entries[kind][name]

    def choose(self, kind: str, text: str, target: Target = CLASS) -> list[Choice]:
        """Return the entry that the text names, with its parameters checked; several for a `grid(...)`.

        A frozen learner that names no head gets the linear head for this kind of label.
        """
        specs = parse(text, self.entries[kind])
        if kind == "learner":
            specs = [with_probe_for(target, self.entry(kind, spec.name), spec) for spec in specs]
        return [self.choice(kind, spec) for spec in specs]

    def choice(self, kind: str, spec: Spec) -> Choice:
        if kind == "regularizer" and spec.name not in self.entries[kind] and len(parts := spec.parts()) > 1:
            return combined([self.entry(kind, part.name).choose(part) for part in parts])
        entry = self.entry(kind, spec.name)
        if kind == "protocol":
            return choose_protocol(entry, spec)
        return with_head(entry, spec, self) if takes_head(entry.cls) else entry.choose(spec)

    def dataset_for(self, path: Path) -> Entry | None:
        """Return the dataset whose class says, by `opens(path)`, that it reads such a file or folder."""
        readers = (
            e for e in self.entries["dataset"].values() if getattr(e.cls, "opens", lambda _: False)(path)
        )
        return next(readers, None)

    def head(self, text: str, params: Mapping[str, Any] | None = None) -> Choice:
        """Return the learner on vectors that the text names. A bundled one is not hidden by one on images."""
        heads = self.heads()
        [spec, *more] = parse(text, heads)
        if more or spec.name not in heads:
            if spec.name in self.entries["learner"]:
                why = "give one head, or write it without quotes" if more else 'its inputs lack "vectors"'
                raise InputError(f"{text} cannot be a head: {why}.")
            raise unknown("head", spec.name, heads)
        entry, spec = heads[spec.name], Spec(spec.name, {**spec.params, **(params or {})})
        if not entry.origin.bundled:
            self._require("learner", spec.name, heads)
        return with_head(entry, spec, self) if takes_head(entry.cls) else entry.choose(spec)

    def heads(self) -> dict[str, Entry]:
        """Return the learners that take vectors, by name."""
        learners = [*self._bundled_learners.values(), *self.entries["learner"].values()]
        return {entry.name: entry for entry in learners if _takes_vectors(entry.cls)}

    def suite(self, name: str | Path | Suite) -> Suite:
        if isinstance(name, Suite):
            return name
        if isinstance(name, Path) or name.lower().endswith(".toml"):
            return read_suite(name)
        self._require("suite", name, self.suites)
        return self.suites[name]

    def _require(self, kind: str, name: str, known: Mapping[str, object]) -> None:
        if len(owners := self._owners.get((kind, name), [])) > 1:
            names = " and ".join(owner.name for owner in owners)
            raise InputError(f"The {kind} {name!r} is provided by {names}. Rename one of them.")
        if name not in known:
            raise unknown(kind, name, known)

    def _load(self, plugin: Plugin, load: Callable[[], object]) -> None:
        if any(other.name == plugin.name for other in self.plugins):
            plugin.name += (
                f" ({plugin.origin.file.path.parent if plugin.origin.file else plugin.origin.package})"
            )
            plugin.complain("another plugin has the same name; both are loaded.")
        self.plugins.append(plugin)
        try:
            with redirect_stdout(sys.stderr):  # stdout is for results
                module = load()
                self._manager.register(module, plugin.name)
                found = self._call_hooks(plugin, module)
        except (Exception, SystemExit) as error:
            plugin.complain(f"left out, since it failed to load. {_describe(error)}")
            return
        for kind, name, value in found:
            self._register(plugin, kind, name, value)

    def _call_hooks(self, plugin: Plugin, module: object) -> list[tuple[str, Any, Any]]:
        found: list[tuple[str, Any, Any]] = []
        callers = {caller.name: caller for caller in self._manager.get_hookcallers(module) or ()}
        for hook in _HOOKS:
            if hook not in callers and hasattr(module, hook):
                plugin.complain(f"{hook} lacks the @hookimpl decorator, so it is ignored.")
        if not callers and not plugin.problems:
            plugin.complain(f"it implements no hook. Mark one of {', '.join(_HOOKS)} with @hookimpl.")
        for hook in callers:
            if hook not in _HOOKS:
                plugin.complain(f"{hook} is not a hook. {near_matches(hook, _HOOKS)}")
            if hook not in _ENTRY_HOOKS:
                continue
            others = [other for other in self._manager.get_plugins() if other is not module]
            for result in self._manager.subset_hook_caller(hook, others)():
                if not isinstance(result, Mapping):
                    raise TypeError(f"{hook} must return a dict of names, not {type(result).__name__}")
                found += [(_ENTRY_HOOKS[hook], name, value) for name, value in result.items()]
        return found

    def _register(self, plugin: Plugin, kind: str, name: str, value: Any) -> None:
        if kind == "suite":
            problem = None if isinstance(value, Suite) else "it must be a dataeff_core.Suite"
        else:
            problem = defect(kind, name, value)
        if problem:
            plugin.complain(f"the {kind} {name!r} is left out: {problem}.")
            return
        plugin.provides.append(name)
        owners = self._rivals(kind, name, plugin.name)
        owners.append(plugin)
        if len(owners) > 1:
            plugin.complain(
                f"{owners[0].name} also has a {kind} {name!r}; neither runs until one is renamed."
            )
        elif kind == "suite":
            self.suites[name] = value
        else:
            file = plugin.origin.file
            origin = Origin.of_class(value, file) if file else plugin.origin.for_entry(value)
            self.entries[kind][name] = Entry(kind, name, value, origin)
            if kind == "learner" and plugin.origin.bundled:
                self._bundled_learners[name] = self.entries[kind][name]

    def _rivals(self, kind: str, name: str, claimant: str) -> list[Plugin]:
        """The plugins that have this name. A bundled one gives way, so that a release breaks no plugin."""
        owners = self._owners[kind, name]
        if owners and owners[0].origin.bundled:
            notices.warning("The %s %r of %s is used in place of the bundled one.", kind, name, claimant)
            owners.clear()
        return owners


def _new_manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("dataeff")
    manager.add_hookspecs(hooks)
    return manager


def _entry_points() -> list[importlib.metadata.EntryPoint]:
    """Return the installed plugins, with the bundled ones first."""
    points = importlib.metadata.entry_points(group="dataeff")
    return sorted(points, key=lambda point: (not point.dist or point.dist.name != "dataeff", point.value))


def installed_hooks(*, first: object = None) -> pluggy.HookRelay:
    """Return the hooks of the installed plugins. One that fails to load is left for a `Catalog` to report."""
    manager = _new_manager()
    if first:
        manager.register(first)
    for point in _entry_points():
        with suppress(Exception, SystemExit), redirect_stdout(sys.stderr):
            manager.register(point.load(), point.name)
    return manager.hook


def _takes_vectors(cls: type) -> bool:
    field = attrs.fields_dict(cls).get("inputs")
    inputs = field.default if field else getattr(cls, "inputs", ())
    return isinstance(inputs, property) or (isinstance(inputs, Collection) and "vectors" in inputs)


def _origin_of(point: importlib.metadata.EntryPoint) -> Origin:
    package, dist = point.module.partition(".")[0], point.dist
    if dist is None or dist.name == "dataeff":
        return Origin(package, dist.version if dist else "", bundled=dist is not None)
    return Origin(package, dist.version, install_from=_install_from(dist))


def _install_from(dist: importlib.metadata.Distribution) -> str | None:
    """Return what others can give pip, from the installer's note (PEP 610); or else the project's address."""
    if not (note := json.loads(dist.read_text("direct_url.json") or "{}")):
        return f"{dist.name}=={dist.version}"
    if not note["url"].startswith("file:"):
        url, vcs = re.sub(r"//[^/]*@", "//", note["url"]), note.get("vcs_info")  # without credentials
        inside = f"#subdirectory={note['subdirectory']}" if "subdirectory" in note else ""
        return (f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url.partition("?")[0]) + inside
    return next((line.partition(",")[2].strip() for line in dist.metadata.get_all("Project-URL") or ()), None)


def _describe(error: BaseException) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith("<")]
    inside_core = Path(frames[-1].filename).is_relative_to(Path(__file__).parents[1])
    place = "" if inside_core else f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
    return f"{type(error).__name__}: {error}{place}"
