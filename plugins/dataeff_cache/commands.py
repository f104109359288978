"""The `data` commands."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dataeff_cache.folders import cached_folders, megabytes
from dataeff_cache.transfer import export_features, import_features
from dataeff_core import InputError, Traits
from dataeff_core.base import notices
from dataeff_core.catalog import Catalog, Choice, parameters, takes_head
from dataeff_core.cli import Datasets, Learners, Plugins, show
from dataeff_core.planning import load
from dataeff_core.store import require_replaceable


def _datasets(names: Sequence[str], plugins: Plugins) -> list[Choice]:
    catalog = Catalog(plugins)
    entries = catalog.entries["dataset"].values()
    names = names or sorted(
        e.name for e in entries if not any(p.required for p in parameters(e.cls).values())
    )
    return [choice for name in names for choice in catalog.choose("dataset", name)]


def fetch(*names: str, datasets: Datasets = (), plugins: Plugins = ()) -> None:
    """Download, verify and decode the named datasets now, such as before going offline."""
    if not names and not datasets:
        choices = ", ".join(str(d) for d in _datasets((), plugins) if d.traits.sources)
        raise InputError(f"Name the datasets to fetch. Choose from: {choices}.")
    for dataset in _datasets([*names, *datasets], plugins):
        info = load(dataset).info()
        show(f"{dataset}: ready, {info.n_train:,} training items, fingerprint {info.fingerprint}")


def status(*names: str, datasets: Datasets = (), plugins: Plugins = ()) -> None:
    """Show where data is kept, which files are missing, and the size of the cache."""
    from tabulate import tabulate

    from dataeff_core.data import cache_folder, data_folder

    rows = []
    for dataset in _datasets([*names, *datasets], plugins):
        sources = dataset.traits.sources or ()
        missing = [f"{source.name}/{file.name}" for source in sources for file in source.missing()]
        missing += [f"({gap})" for source in sources for gap in source.lacking()]
        rows.append(
            [
                str(dataset),
                "missing" if missing else "present" if sources else "needs no files",
                "\n".join(missing),
            ]
        )
    sizes = ", ".join(f"{megabytes(folders):,.1f} MB of {what}" for what, folders in cached_folders().items())
    show(f"Files (DATAEFF_DATA): {data_folder()}\nCache (DATAEFF_CACHE): {cache_folder()}, with {sizes}\n")
    show(tabulate(rows, ["dataset", "state", "to download"]))


def clear() -> None:
    """Empty the cache of decoded arrays and features. Downloads and results stay."""
    for what, folders in cached_folders().items():
        size = megabytes(folders)
        for folder in folders:
            shutil.rmtree(folder)
        show(f"Removed {size:,.1f} MB of {what}.")


def _encoders(catalog: Catalog, texts: Iterable[str]) -> dict[str, str]:
    """Return the cache's key of each of these frozen learners whose model is here."""
    keys = {}
    for learner in (choice for text in texts for choice in catalog.choose("learner", text)):
        if not learner.parts:
            raise InputError(f"{learner} is no frozen learner, so it has no features to move.")
        learner.note_code()
        for text, encoder in learner.instance.cached_encoders().items():
            if Traits.of(encoder, "learner").weights_digest(False) != "":
                keys[text or str(learner)] = encoder.cache_key()
    return keys


def export(
    *,
    learners: Learners = (),
    out: Annotated[Path, Parameter(["--out", "-o"])] = Path("features.zip"),
    plugins: Plugins = (),
) -> None:
    """Write cached features to a file, for another machine: by default those of all frozen learners."""
    catalog = Catalog(plugins)
    entries = catalog.entries["learner"].values()
    frozen = [
        e.name
        for e in entries
        if takes_head(e.cls) and not any(p.required for p in parameters(e.cls).values())
    ]
    require_replaceable(out, plugins)
    count = export_features(_encoders(catalog, learners or frozen), out)
    show(f"Wrote the features of {count:,} items to {out}.", file=sys.stderr)


def import_(file: Path, /, *, plugins: Plugins = ()) -> None:
    """Add the features in a file from `dataeff data export` to the cache."""
    theirs, count = import_features(file)
    show(f"Added the features of {count:,} items, from {', '.join(theirs)}.")
    for text, key in theirs.items():
        with suppress(InputError):  # its plugin may come later
            if any(not ours.startswith(key) for ours in _encoders(Catalog(plugins), [text]).values()):
                notices.warning("%s has other code or weights here, so it will not use them.", text)
