import pytest

import dataeff_core as dataeff
from dataeff_core.data import data_folder


def test_the_encoder_keeps_the_contract():
    assert {finding.status for finding in dataeff.check("log-mel(head=graph)")} == {"passed"}


def test_the_pool_selectors_and_verdicts_work_on_real_sounds(tmp_path):
    if not (data_folder() / "fsdd").exists():
        pytest.skip("the recordings are not here")
    assert {finding.status for finding in dataeff.check("spoken-digits")} == {"passed"}
    result = dataeff.run(
        datasets="spoken-digits",
        learners="log-mel(head=graph)",
        selectors=["random", "typical"],
        protocols="budget-curve(labels=30)",
        repeats=3,
        registry=tmp_path / "results.json",
        in_process=True,
    )
    assert all(record["uses_unlabelled"] and record["metrics"]["accuracy"] > 0.4 for record in result.records)
    [comparison] = dataeff.compare("log-mel@typical", "log-mel", registry=tmp_path / "results.json")
    assert comparison.differences[0].p_value is not None
