import pytest

import dataeff_core as dataeff
from dataeff_dinov2 import load_backbone


@pytest.fixture(autouse=True)
def model():
    try:
        load_backbone("cpu")
    except (ImportError, OSError) as error:
        pytest.skip(f"the model cannot be had: {error}")


def test_keeps_the_contract():
    assert {finding.status for finding in dataeff.check("dinov2(size=28)")} == {"passed"}


def test_learns_digits_in_a_track_of_its_own(tmp_path):
    result = dataeff.run(
        datasets="digits",
        learners=["dinov2(size=28)", "logistic"],
        protocols="learning-curve(per_class=10)",
        registry=tmp_path / "results.json",
    )
    plain, pretrained = result.leaderboard().boards
    assert "pre-trained" in pretrained.track.title and "pre-trained" not in plain.track.title
    assert pretrained.standings[0].score.mean > 0.4
