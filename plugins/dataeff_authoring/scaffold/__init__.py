"""Writes a new plugin package with a working entry and a passing test."""

import re
import tomllib
from importlib.resources import files
from pathlib import Path
from string import Template

from dataeff_core import InputError
from dataeff_core.base import unknown
from dataeff_core.catalog import Catalog
from dataeff_core.contract import REQUIRED_METHOD


def write_plugin(folder: Path, kind: str, target: str = "class") -> str:
    """Write a package whose entry is named after the folder, and return the commands that run it."""
    kinds = [*REQUIRED_METHOD, "head"]
    if kind not in kinds:
        raise unknown("kind", kind, kinds)
    of_target = tomllib.loads(_text("entries.toml"))[target]
    if kind not in of_target:
        raise InputError(f"A {kind} acts on networks, which take only classes. Leave out --target.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Nothing was written.")
    words = re.findall("[a-z0-9]+", re.sub("^dataeff[-_]", "", folder.resolve().name.lower()))
    name, package = "-".join(words), "_".join(["dataeff", *words])
    if not words:
        raise InputError(
            f"The entry is named after the folder, and {folder.name!r} has no letter from a to z."
        )
    catalog = Catalog()
    entries = catalog.entries["learner" if kind == "head" else kind]
    packages = {"dataeff_core", *(plugin.origin.package for plugin in catalog.plugins)}
    if name in entries or package in packages:
        raise InputError(
            f"The {kind} {name!r} or the package {package} exists already. Choose another folder name."
        )
    values = {"name": name, "package": package, "kind": kind, "Class": f"My{kind.capitalize()}"}
    commands = Template(of_target[kind]["commands"]).substitute(values).splitlines()
    values["command"] = "\n    ".join(commands)
    paths = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        of_target[kind]["template"]: f"src/{package}/__init__.py",
        "test.py": f"tests/test_{package}.py",
    }
    for template, path in paths.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(Template(_text(template)).substitute(values), "utf-8")
    return "\n  ".join(commands)


def _text(template: str) -> str:
    return (files(__package__) / f"{template}.template").read_text("utf-8")
