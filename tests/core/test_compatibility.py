"""The registries of earlier releases open whole. tests/registries has one of each."""

import lzma
from pathlib import Path

import pytest
from conftest import ROOT, stored

import dataeff_core as dataeff

RELEASED = sorted(ROOT.glob("tests/registries/*-registry.json.xz"))


@pytest.mark.slow
@pytest.mark.parametrize("sample", RELEASED, ids=lambda path: path.name[:7])
def test_a_released_registry_opens_with_the_same_ids(sample, cli):
    Path("old.json").write_bytes(lzma.decompress(sample.read_bytes()))
    records = {record["id"]: record for record in stored("old.json")}
    assert f"{len(records)} records checked, 0 flawed" in cli("verify", "--registry", "old.json").stdout
    cli("merge", "old.json")
    assert {record["id"]: record for record in stored()} == records
    assert not dataeff.plan("mnist-curve", repeats=3).pending and "contour" in cli("leaderboard").stdout
