"""Each learner gets a folder's pictures at the size that it needs, and only a few at a time."""

from pathlib import Path

import attrs
import numpy as np
import pytest
from PIL import Image
from test_own_data import put

import dataeff_core as dataeff
from dataeff_core import FrozenLearner, as_data
from dataeff_own_data import Folder

BATCHES = []


@attrs.frozen
class Stripes(FrozenLearner):
    """Sees which way fine stripes run, which a thumbnail has lost."""

    side: int = 64

    def image_side(self):
        return self.side

    def encode(self, images, device):
        BATCHES.append(images.shape)
        return np.stack([abs(np.diff(images, axis=axis)).mean((1, 2, 3)) for axis in (2, 3)], 1)


@attrs.frozen
class WholeStripes:
    """The same as a learner that is not frozen."""

    def image_side(self):
        return 64

    def fit(self, task):
        BATCHES.append(task.train.items.shape)
        return self

    def features(self, images):
        return Stripes().encode(images, "cpu")


def striped(n, side=64):
    pixels = np.tile([n % 50, 200 + n // 50], (side, side // 2)).astype(np.uint8)
    return pixels.T if n % 2 else pixels


def write_stripes(count=16, labelled=10):
    BATCHES.clear()
    for n in range(count):
        put(f"x/{('tall', 'flat')[n % 2] if n < labelled else 'unlabelled'}/{n:03}.png", striped(n))


@pytest.mark.slow
@pytest.mark.parametrize("learner", [Stripes, WholeStripes])
def test_every_command_shows_a_learner_the_detail_that_it_asks_for(learner):
    write_stripes()
    model = dataeff.fit("x", learner, out="m.dataeff")
    loaded = dataeff.load_model("m.dataeff", learner=learner)
    assert model.predict().tolist() == ["tall", "flat"] * 3
    assert [row["label"] for row in loaded.rows("x/unlabelled")] == ["tall", "flat"] * 3
    assert loaded.predict([Image.fromarray(striped(n)) for n in (1, 2)]).tolist() == ["flat", "tall"]
    assert dataeff.suggest("x", learner, n=2, out="l.csv") and dataeff.review("x", learner, n=2)
    result = dataeff.run("assess", datasets="x", learners={"mine": learner}, repeats=1, quiet=True)
    assert not result.failed and {record["metrics"]["accuracy"] for record in result.records} == {1}
    assert {shape[1:] for shape in BATCHES} == {(1, 64, 64)}


def test_no_learner_gets_more_than_the_files_hold_or_the_user_allows():
    write_stripes()
    for dataset, side, expected in [("x", 48, 48), ("x", 224, 64), ("folder(path=x, size=16)", 224, 16)]:
        dataeff.fit(dataset, Stripes(side)).predict()
        assert BATCHES[-1][2:] == (expected, expected)
    assert Folder(Path("x")).load().train.items.shape[2:] == (32, 32)


def test_a_frozen_learner_never_has_all_pictures_in_memory():
    write_stripes(count=300)
    dataeff.fit("x", Stripes(40)).predict()
    assert max(shape[0] for shape in BATCHES) <= 256 < sum(shape[0] for shape in BATCHES)


def test_pil_images_of_several_sizes_are_not_shrunk_first():
    images = [Image.fromarray(striped(n, 64 + 2 * (n == 0))) for n in range(8)]
    assert dataeff.fit(as_data(images, [0, 1] * 3 + [None] * 2), Stripes).predict().tolist() == [0, 1]
