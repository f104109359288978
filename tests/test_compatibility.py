"""What was written against a release, and by it, keeps working. tests/released has samples of each."""

import importlib
import inspect
import json
import lzma
import sys
from functools import reduce
from pathlib import Path

import pytest
from conftest import ROOT, shell, stored

import dataeff_core as dataeff

RELEASES = [path.name[:7] for path in sorted(ROOT.glob("tests/released/*-program.py"))]
pytestmark = pytest.mark.parametrize("release", RELEASES)


def sample(release, name):
    return ROOT / "tests/released" / f"{release}-{name}"


def test_its_program_prints_what_it_did(release):
    printed = shell(sys.executable, sample(release, "program.py")).stdout
    assert json.loads(printed) == json.loads(sample(release, "printed.json").read_text())


def test_every_name_imports_from_its_old_place_and_takes_its_old_arguments(release):
    for module, names in json.loads(sample(release, "names.json").read_text()).items():
        for name, old in names.items():
            value = reduce(getattr, name.split("."), importlib.import_module(module))
            if old := old.split():
                now = inspect.signature(value).parameters.values()
                in_order = [p.name for p in now if p.kind != p.KEYWORD_ONLY and p.kind != p.VAR_KEYWORD]
                by_place = [argument for argument in old if argument in in_order]
                required = {p.name for p in now if p.default is p.empty and "VAR" not in p.kind.name}
                assert required <= set(old) <= {p.name for p in now}, (module, name)
                assert by_place == in_order[: len(by_place)], (module, name)


def test_its_whole_registry_opens_with_the_same_ids(release, cli):
    Path("old.json").write_bytes(lzma.decompress(sample(release, "registry.json.xz").read_bytes()))
    records = {record["id"]: record for record in stored("old.json")}
    assert f"{len(records)} records checked, 0 flawed" in cli("verify", "--registry", "old.json").stdout
    cli("merge", "old.json")
    assert {record["id"]: record for record in stored()} == records
    assert not dataeff.plan("mnist-curve", repeats=3).pending and "contour" in cli("leaderboard").stdout
