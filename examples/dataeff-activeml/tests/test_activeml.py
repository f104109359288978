import dataeff_core as dataeff


def test_keeps_the_contract():
    assert {finding.status for finding in dataeff.check("typiclust")} == {"passed"}


def test_is_ranked_beside_the_bundled_selectors_and_beats_random(tmp_path):
    result = dataeff.run(
        datasets="digits",
        learners="raw",
        selectors=["random", "typiclust"],
        protocols="budget-curve(labels=15, pool=400)",
        repeats=3,
        registry=tmp_path / "results.json",
    )
    [board] = result.leaderboard().boards
    assert [standing.row.label for standing in board.standings] == ["raw @ typiclust", "raw"]
