"""Finds a model's files, in a folder or at one commit on the Hugging Face hub."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import attrs

from dataeff_core import InputError
from dataeff_core.base import replace_file
from dataeff_core.data import cache_folder
from dataeff_pretrained.known import KNOWN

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
        path = self.find(name)
        if path is None:
            raise MissingFile(f"The model {self.model} has no {name}. {hint}".strip())
        return path

    def confirm_absent(self, name: str) -> None:
        """Raise MissingFile if the model may have this file, and it was only not downloaded."""

    def _locate(self, name: str) -> Path | None:
        return self.folder / name if (self.folder / name).is_file() else None


@attrs.define
class _Cached(Store):
    """What any program has downloaded of a commit."""

    def confirm_absent(self, name: str) -> None:
        from huggingface_hub.errors import CachedRepoTreeNotFoundError

        with suppress(CachedRepoTreeNotFoundError):
            if name not in _file_names(self.model, self.folder.name):
                return
        self.require(name)


@attrs.define
class _Download(Store):
    """A commit on the hub, with the `names` of its files. Each is downloaded when it is asked for."""

    names: set[str]

    def _locate(self, name: str) -> Path | None:
        from huggingface_hub import hf_hub_download

        if name not in self.names:
            return None
        with _explained(self.model, self.folder.name):
            return Path(hf_hub_download(self.model, name, revision=self.folder.name))


def resolve(model: str, commit: str | None, collect: Collect, download: bool) -> Store | None:
    """Return the store from which `collect` got all that it needs, or None if that would take a download."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if commit:
            raise InputError(f"The model {model} is a folder, and only a model on the hub has a commit.")
        return _collected(Store(model, folder), collect)

    # Any program's download may move the branch `main`, so dataeff notes the commit that it first used.
    first_used = cache_folder() / "commits" / quote(model, safe="")
    if not commit and model in KNOWN:
        commit = KNOWN[model].commit
    if not commit and first_used.is_file():
        commit = first_used.read_text()
    store = _from_cache(model, commit, collect)
    if download and not store:
        store = _downloaded(model, commit, collect)
    if store and not commit:
        with suppress(OSError):  # the cache may be read-only
            first_used.parent.mkdir(parents=True, exist_ok=True)
            replace_file(first_used, store.folder.name.encode())
    return store


def _from_cache(model: str, commit: str | None, collect: Collect) -> Store | None:
    from huggingface_hub import errors, snapshot_download

    try:
        folder = snapshot_download(model, revision=commit, allow_patterns=[], local_files_only=True)
        return _collected(_Cached(model, Path(folder)), collect)
    except (errors.LocalEntryNotFoundError, errors.HFValidationError, MissingFile):
        return None


def _downloaded(model: str, commit: str | None, collect: Collect) -> Store:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    # This fetches the list of files and the first settings. Those tell which further files are needed.
    with _explained(model, commit), disable_progress_bars():
        folder = Path(
            snapshot_download(model, revision=commit, allow_patterns=["config.json", "modules.json"])
        )
        names = _file_names(model, folder.name)
    return _collected(_Download(model, folder, names), collect)


def _file_names(model: str, commit: str) -> set[str]:
    from huggingface_hub import get_cached_repo_tree

    return {file.path for file in get_cached_repo_tree(model, revision=commit)}


def _collected(store: Store, collect: Collect) -> Store:
    collect(store)
    return store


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
