"""Finds a model's files, in a folder or at one commit on the Hugging Face hub."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from dataeff_core import InputError

PINNED = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
}
"""The commits of the models that bundled suites use."""
_OUR_REF = "dataeff"
"""Names the commit that dataeff first used, in the hub's cache. Any program's download may move `main`."""
_SECONDS = 20
Collect = Callable[["Store"], None]
"""Asks a store for each file that a kind of model needs."""


class MissingFile(InputError):
    """A model lacks a file that it needs."""


@attrs.define
class Store:
    """The files of the model in `folder`. `used` are those that were asked for and found, in that order."""

    model: str
    folder: Path
    used: list[Path] = attrs.field(factory=list, init=False)

    def find(self, name: str) -> Path | None:
        path = self._locate(name)
        if path and path not in self.used:
            self.used.append(path)
        return path

    def require(self, name: str, hint: str = "") -> Path:
        if path := self.find(name):
            return path
        raise MissingFile(f"The model {self.model} has no {name}. {hint}".strip())

    def confirm_absent(self, name: str) -> None:
        """Raise MissingFile if the model may have this file, and it was only not downloaded."""

    def _locate(self, name: str) -> Path | None:
        return self.folder / name if (self.folder / name).is_file() else None


@attrs.define
class _Cached(Store):
    """What any program has downloaded of a commit."""

    def confirm_absent(self, name: str) -> None:
        if not self._absence_mark(name).exists():
            self.require(name)

    def _absence_mark(self, name: str) -> Path:
        """Return the place where the hub's client notes that a commit has no such file."""
        return self.folder.parents[1] / ".no_exist" / self.folder.name / name


@attrs.define
class _Download(_Cached):
    """A commit on the hub, with the `names` of its files. Each is downloaded when it is asked for."""

    names: set[str]

    def confirm_absent(self, name: str) -> None:
        with _explained(self.model, self.folder.name):
            self._absence_mark(name).parent.mkdir(parents=True, exist_ok=True)
            self._absence_mark(name).touch()

    def _locate(self, name: str) -> Path | None:
        from huggingface_hub import hf_hub_download

        if name not in self.names:
            return None
        with _explained(self.model, self.folder.name):
            return Path(hf_hub_download(self.model, name, revision=self.folder.name))


@contextmanager
def _explained(model: str, commit: str | None) -> Iterator[None]:
    """Turn a failure of the hub's client into advice."""
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError:
        raise InputError(
            f"The model {model} is gated. Accept its terms at https://huggingface.co/{model}, "
            "then log in with `hf auth login` or set HF_TOKEN."
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(f"The model {model} has no commit {commit}.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            f"The model {model!r} is neither a folder nor on the Hugging Face hub. "
            "Check its name; for a private model, log in with `hf auth login`."
        ) from None
    except Exception as error:  # the client also raises the errors of its HTTP library
        raise InputError(
            f"The model {model!r} is no folder, and cannot be had from the Hugging Face hub "
            f"({type(error).__name__}). Check its name and the network; or copy its files into a folder, "
            'and give model="that/folder".'
        ) from None


def resolve(model: str, commit: str | None, collect: Collect, download: bool) -> Store | None:
    """Return the store from which `collect` got all that it needs, or None if that would take a download."""
    if (folder := Path(model).expanduser()).is_dir():
        if commit:
            raise InputError(f"The model {model} is a folder, and only a model on the hub has a commit.")
        return _collected(Store(model, folder), collect)
    from huggingface_hub import constants

    cache = Path(constants.HF_HUB_CACHE, f"models--{model.replace('/', '--')}")
    ours, main = cache / "refs" / _OUR_REF, cache / "refs" / "main"
    commit = commit or PINNED.get(model) or _read_ref(ours)
    store = None
    if cached := commit or _read_ref(main):
        with suppress(MissingFile):
            store = _collected(_Cached(model, cache / "snapshots" / cached), collect)
    if not store and download:
        from huggingface_hub import model_info

        with _explained(model, commit):
            info = model_info(model, revision=commit, timeout=_SECONDS)
        names = {file.rfilename for file in info.siblings or ()}
        store = _collected(_Download(model, cache / "snapshots" / str(info.sha), names), collect)
    if store and not commit:
        with suppress(OSError):  # the cache may be read-only
            ours.parent.mkdir(exist_ok=True)
            ours.write_text(store.folder.name)
    return store


def _collected(store: Store, collect: Collect) -> Store:
    collect(store)
    return store


def _read_ref(path: Path) -> str | None:
    return path.read_text() if path.is_file() else None
