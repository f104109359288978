"""A change of behaviour needs a new `revision`."""

import contextlib
import functools
import json
from pathlib import Path

import golden
import pytest
import sklearn.linear_model

from dataeff_own_data.files.pictures import open_picture
from dataeff_own_data.reading.pictures import Picture

ENTRIES = golden.bundled()
PINNED = json.loads(golden.PINNED.read_text())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("golden")):
        golden.write_files()
    return folder


@pytest.fixture(autouse=True)
def with_files(files, monkeypatch, tmp_path):
    for path in files.iterdir():
        Path(path.name).symlink_to(path)
    monkeypatch.setenv("DATAEFF_CACHE", str(tmp_path / "cache"))  # a decoder that was patched leaves nothing


def departures(name):
    key, found = golden.measure(ENTRIES[name])
    assert key in PINNED, "A new entry or revision: run `python tests/golden.py`."
    return golden.departures(found, PINNED[key])


@pytest.mark.slow
@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_gives_the_numbers_of_its_revision(name):
    assert not departures(name), "Its results have changed: undo that, or raise its revision."


WEAKER_PROBE = functools.partial(sklearn.linear_model.LogisticRegression, C=0.9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "edited", "moved"),
    [
        (
            "learner cnn1",
            "dataeff_core.nn.loop.cross_entropy",
            lambda z, y: -z.softmax(1)[range(len(y)), y].sum(),
            "distances",
        ),
        ("learner lenet", "dataeff_core.nn.optimizers.RHO", 0.94, "distances"),
        ("learner patches", "dataeff_patches.tones._SITES", 8, "distances"),
        ("learner logistic", "sklearn.linear_model.LogisticRegression", WEAKER_PROBE, "log loss"),
        (
            "dataset folder",
            "dataeff_own_data.files.folder.open_picture",
            lambda *a, **k: Picture(open_picture(*a, **k).pixels[::-1]),
            "train pixels",
        ),
    ],
)
def test_an_edit_to_the_loop_the_probe_or_a_decoder_is_noticed(monkeypatch, name, target, edited, moved):
    assert not departures(name)
    monkeypatch.setenv("DATAEFF_CACHE", "another cache")
    monkeypatch.setattr(target, edited)
    assert moved in departures(name)
