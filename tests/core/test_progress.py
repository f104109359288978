from types import SimpleNamespace

import pytest

import dataeff_core as dataeff
from dataeff_core.execution import progress
from dataeff_core.planning.trial import Outcome


@pytest.mark.parametrize(("encoding", "reading"), [(0, 0), (600, 0), (0, 9), (600, 9)])
def test_the_time_left_counts_the_reading_of_features_but_not_their_encoding(
    monkeypatch, capsys, encoding, reading
):
    clock, fitting = [0], 11
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    protocol = "learning-curve(per_class=1)"
    trials = dataeff.plan(datasets="digits", learners="logistic", protocols=protocol, repeats=7).trials
    shown = progress.RunProgress(trials, live=False)
    for trial, waited in zip(trials, [encoding + reading, *[reading] * 4], strict=False):
        clock[0] += fitting + waited
        shown.advance(
            trial, Outcome(seconds=fitting + encoding, shared_seconds=encoding, waited_seconds=waited)
        )
    assert (
        capsys.readouterr().err.splitlines()[-1] == f"5/7 trials, about 0:00:{2 * (fitting + reading)} left"
    )
