"""Lets the processes that a learner starts import the user's code, as the worker has it.

They inherit `sys.path`, and look up what they are sent by its module's name. So a folder on that path
has a stub for each plugin file and own module, and one for the script.
"""

import atexit
import functools
import importlib
import importlib.machinery
import sys
import tempfile
import types
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from dataeff_core.base.local_modules import LocalModule, serve
from dataeff_core.catalog.origins import PluginFile, loaded_files
from dataeff_core.execution.engines.trial_payload import TrialPayload, origins_of
from dataeff_core.planning.trial import Trial

_SCRIPT = "dataeff_script"
_CODE = "code.pickle"
_MODULE_STUB = f"from {__name__} import become\nbecome(__name__, __file__)\n"
_SCRIPT_STUB = f"from {__name__} import script_of\nglobals().update(script_of(__file__))\n"
_written: dict[Path, object] = {}


def open_for_children(payload: TrialPayload, folder: Path) -> Trial:
    """Unpack a trial in a worker, and make its code importable. This replaces `__main__`."""
    trial, script = payload.contents()
    if script:
        main = sys.modules["__main__"] = sys.modules["__mp_main__"] = types.ModuleType("__main__")
        main.__spec__ = importlib.machinery.ModuleSpec(_SCRIPT, None)  # what multiprocessing runs in a child
        vars(main).update(script)
    origins = origins_of(trial)
    if (script or payload.files or payload.modules) and _written.get(folder) != origins:
        _write(folder, payload.files, payload.modules, script)
        _written[folder] = origins
    return trial


def share_plugin_files() -> None:
    """Make the plugin files importable for the processes that this one starts."""
    if files := tuple(loaded_files.values()):
        folder = Path(_own_folder().name)
        if _written.get(folder) != files:
            _write(folder, files, (), {})
            _written[folder] = files


@functools.cache
def _own_folder() -> tempfile.TemporaryDirectory[str]:
    """Return a folder that lasts as long as this process, as joblib's workers do."""
    folder = tempfile.TemporaryDirectory(prefix="dataeff-code-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return folder


def _write(
    folder: Path, files: Sequence[PluginFile], modules: Sequence[LocalModule], script: dict[str, Any]
) -> None:
    (folder / _CODE).write_bytes(cloudpickle.dumps((files, modules, cloudpickle.dumps(script))))
    names = [file.module_name for file in files] + [each.name for each in modules if "." not in each.name]
    stubs = dict.fromkeys(names, _MODULE_STUB) | {_SCRIPT: _SCRIPT_STUB}
    for earlier in folder.glob("*.py"):
        earlier.unlink()
    for name, stub in stubs.items():
        (folder / f"{name}.py").write_text(stub, "utf-8")
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


# The rest runs in a learner's process.
def become(name: str, stub: str) -> None:
    """An import returns what it finds in `sys.modules` at its end, so the stub can give way."""
    del sys.modules[name]
    files, _ = _read(stub)
    if name in files:
        files[name].load()
    else:
        importlib.import_module(name)


def script_of(stub: str) -> Any:
    return cloudpickle.loads(_read(stub)[1])


def _read(stub: str) -> tuple[dict[str, Any], bytes]:
    files, modules, script = cloudpickle.loads(Path(stub).with_name(_CODE).read_bytes())
    serve(modules)
    return {file.module_name: file for file in files}, script
