"""The `data` commands."""

import shutil
from collections.abc import Sequence

from dataeff_core.base.errors import InputError
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.entries import Choice
from dataeff_core.catalog.params import parameters
from dataeff_core.cli.options import Datasets, Plugins
from dataeff_core.cli.output import show
from dataeff_core.data.cache import cached_folders, megabytes
from dataeff_core.planning.calls import load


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
        show(f"{dataset}: ready, {sum(info.train_counts):,} training images, fingerprint {info.fingerprint}")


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
