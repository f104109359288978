"""Turns what a user wants predicted into items: a path, data in memory, or the dataset's unlabelled items."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from dataeff_core import Data, InputError, join_items
from dataeff_core.catalog import Catalog
from dataeff_own_data.applying.setting import Setting
from dataeff_own_data.files.formats import SUFFIXES
from dataeff_own_data.reading import Items, LabellableData, Reader, TextReader, UserData


@attrs.frozen(eq=False, kw_only=True)
class NewInputs:
    """Reads new inputs as the training data was read. A saved model has no `data`."""

    reader: Reader
    plugins: tuple[Path, ...]
    data: Data | None = None
    data_name: str = ""

    @classmethod
    def of(cls, setting: Setting) -> "NewInputs":
        return cls(
            reader=setting.reader, plugins=setting.plugins, data=setting.data, data_name=str(setting.dataset)
        )

    @property
    def own_reading(self) -> Callable[[Any], Items] | None:
        """The way in which a plugin's dataset reads new inputs, if it has one."""
        if isinstance(self.data, LabellableData) and not isinstance(self.data, UserData):
            return self.data.read_new
        return None

    def read(self, source: Any, *, with_cells: bool = False) -> Items:
        """Return the items of a source. None stands for the unlabelled ones, if need be `with_cells`."""
        if isinstance(source, Items):
            return source
        if source is None:
            return self.unlabelled("Name new ones with --on.", with_cells=with_cells)
        if self.is_path(source):
            return self._read_file(Path(source).expanduser())
        if self.own_reading:
            return self.own_reading(source)
        if self._are_paths(source):
            return self._read_files([Path(path).expanduser() for path in source])
        return self.reader.read(source)

    def unlabelled(self, remedy: str, *, with_cells: bool = False) -> Items:
        """Return the dataset's unlabelled items in the order of their names."""
        data = self.data
        if data is None:
            raise InputError(f"A saved model has no unlabelled items. {remedy}")
        if data.unlabelled is None or not len(data.unlabelled):
            raise InputError(f"{self.data_name} has no unlabelled items. {remedy}")
        if not isinstance(data, LabellableData) or data.unlabelled_names is None:
            return Items.numbered(data.unlabelled)
        order = np.argsort(data.unlabelled_names)
        items = Items(data.unlabelled_names[order], data.unlabelled[order])
        if not isinstance(data, UserData):
            return items
        index = None if data.index is None else data.index[items.names - 1]
        cells = data.cells(items.names.tolist()) if with_cells and data.cells else None
        return attrs.evolve(items, index=index, cells=cells)

    def is_path(self, source: Any) -> bool:
        """Return whether this names a file. For a model of texts, a string must be the name of a table."""
        if isinstance(source, str) and isinstance(self.reader, TextReader):
            return source.lower().endswith(SUFFIXES)
        return isinstance(source, str | Path)

    def _are_paths(self, source: Any) -> bool:
        if not isinstance(source, list | tuple) or not source:
            return False
        strings_are_items = isinstance(self.reader, TextReader) or type(self.reader) is Reader
        path_types = (Path,) if strings_are_items else (Path, str)
        return all(isinstance(part, path_types) for part in source)

    def _read_files(self, paths: list[Path]) -> Items:
        parts = [self._read_file(path) for path in paths]
        names = [
            str(path / str(name) if path.is_dir() else path)
            for path, part in zip(paths, parts, strict=True)
            for name in part.names
        ]
        return Items(np.array(names), join_items([part.images for part in parts]))

    def _read_file(self, path: Path) -> Items:
        if self.own_reading:
            return self.own_reading(path)
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        entry = Catalog(self.plugins).dataset_for(path)
        if entry:
            items: Items = entry.cls.read_file(path, self.reader)  # type: ignore[attr-defined]
            return items
        if isinstance(self.data, LabellableData) and self.data.read_new:
            return self.data.read_new(path)
        raise InputError(f"Cannot tell what {path} holds. Give a folder, an image, a table or an .npz file.")
