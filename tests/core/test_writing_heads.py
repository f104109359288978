"""Any learner on vectors is a head."""

from pathlib import Path

import attrs
import numpy as np
import pytest
from conftest import PLUGINS, Spy, stored, write
from sklearn.neighbors import NearestCentroid
from test_frozen import encoded, own_cache  # noqa: F401

import dataeff_core as dataeff
from dataeff_baselines import NearestNeighbour, Raw
from dataeff_core import Bench, InputError
from dataeff_core.base.spec import parse
from dataeff_core.data.toys import toy_data

HEADS = ["--plugin", PLUGINS / "heads.py"]
POOL = "learning-curve(per_class=[1,2], unlabelled=100)"
RUN = ["run", "-d", "digits", "-p", POOL]
DATA = toy_data(3, 10, (1, 8, 8))


def labels(**scope):
    return {
        row.label
        for board in dataeff.leaderboard(**scope).boards
        for row in board.track.rows
        if not row.is_borrowed
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("raw(head=nearest-mean)", ['raw(head="nearest-mean")']),
        (
            "a(head=my-2nn(k=grid(1, 2)), z=1e-3)",
            ["a(head=my-2nn(k=1), z=0.001)", "a(head=my-2nn(k=2), z=0.001)"],
        ),
        ("a(head=grid(b, c(head=d(k='x-y'))))", ['a(head="b")', 'a(head=c(head=d(k="x-y")))']),
        ("a(head=b(k=tune(1, 2)))", ["a(head=b(k=tune(1, 2)))"]),
        ("a(head=tune(b, c(k=-1)))", ['a(head=tune("b", "c(k=-1)"))']),
    ],
)
def test_an_entry_is_a_parameter_and_prints_as_it_reads(text, expected):
    specs = parse(text)
    assert list(map(str, specs)) == expected and [parse(each)[0] for each in expected] == specs


@pytest.mark.slow
def test_heads_share_the_features_and_the_work_on_the_pool_and_an_edit_reruns_only_the_head(cli):
    both = (PLUGINS / "encoders.py").read_text() + (PLUGINS / "heads.py").read_text()
    both = both.replace('{"centroids": Centroids}', '{"centroids": Centroids, "counted": Counted}')
    run = [
        *RUN,
        "--plugin",
        "mine.py",
        "-l",
        "counted",
        "--head",
        "centroids(shrink=grid(0, 0.5))",
        "--repeats",
        2,
    ]
    write("mine.py", both.replace("0.002", "0"))
    assert "8 trained" in cli(*run).stderr and 600 < encoded() <= 640
    assert Path("pools.log").read_text() == "100\n" and all(r["uses_unlabelled"] for r in stored())
    assert labels() == {'counted(head="centroids")', "counted(head=centroids(shrink=0.5))"}
    assert "0 trained" in cli(*run).stderr
    write("mine.py", both.replace("0.002", "0").replace("self.shrink * centre", "self.shrink * centre + 0"))
    assert "8 trained" in cli(*run).stderr and encoded() == 0


@pytest.mark.slow
def test_the_flag_gives_every_frozen_learner_each_head_and_filters_by_head(cli):
    cli(
        *RUN,
        *HEADS,
        "-l",
        "raw(head=kernel)",
        "-l",
        "logistic",
        "--head",
        "probe",
        "--head",
        "centroids(shrink=0.5)",
    )
    assert labels() == {"raw", "logistic", "raw(head=centroids(shrink=0.5))"}
    assert (
        labels(heads="centroids")
        == labels(learners="raw(head=centroids)")
        == {"raw(head=centroids(shrink=0.5))"}
    )
    assert labels(heads="probe") == {"raw"}
    assert "centroids" in cli("leaderboard", "--head", "centroid", status=2).stderr
    assert "needs a frozen learner" in cli(*RUN, "-l", "logistic", "--head", "probe", status=2).stderr
    assert "its inputs lack" in cli(*RUN, "-l", "raw(head=cnn1)", status=2).stderr
    assert "shrink" in cli(*RUN, *HEADS, "-l", "raw(head=centroids(shrank=1))", status=2).stderr
    assert "2 same" in cli("verify", "--rerun", 9, "--head", "centroids", *HEADS).stdout


def test_a_heads_revision_and_traits_join_the_trial():
    def planned(**traits):
        head = attrs.frozen(type("Mine", (), {"inputs": ("vectors",), "fit": Spy.fit, **traits}))
        return dataeff.plan(datasets="digits", learners="raw", heads={"mine": head}, protocols=POOL).trials[0]

    plain, revised, other = planned(), planned(revision=2), planned(transductive=True, pretrained="outside")
    assert plain.id != revised.id and not plain.combination.uses_unlabelled
    assert other.combination.learner.traits.transductive and other.combination.pretrained == "outside"


def test_heads_and_their_parameters_can_be_tuned(cli):
    tuned = ["raw(head=centroids(shrink=tune(5, 0)))", "raw(head=tune(centroids(shrink=5), nearest-mean))"]
    cli("run", "-d", "digits", "-p", "learning-curve(per_class=5)", *HEADS, "-l", tuned[0], "-l", tuned[1])
    assert sorted(str(r["tuned"]) for r in stored()) == ["{'head': 'nearest-mean'}", "{'head.shrink': 0.0}"]
    assert "2 same" in cli("verify", "--rerun", 2, *HEADS).stdout


def test_an_image_learner_named_like_a_head_does_not_break_head():
    mine = attrs.frozen(type("Mine", (), {"fit": NearestNeighbour.fit}))
    work = {"datasets": "digits", "protocols": POOL}
    alone = dataeff.plan(learners=["raw", "raw(head=kernel)"], **work).trials
    beside = dataeff.plan(
        learners=["raw", "raw(head=kernel)", {"kernel": mine, "probe": mine}], **work
    ).trials
    assert {trial.id for trial in alone} < {trial.id for trial in beside}


def test_a_frozen_learner_that_is_constructed_directly_takes_a_name_or_a_learner():
    heads = "nearest-mean", dataeff.sklearn_learner(NearestCentroid())()
    first, second = (Bench(Raw(head=head)).fit(DATA.train).predict(DATA.test) for head in heads)
    assert np.array_equal(first, second) and Raw(head="graph").uses_unlabelled
    with pytest.raises(InputError, match="Did you mean 'graph'"):
        Bench(Raw(head="grahp")).fit(DATA.train)


def test_check_tries_a_head_and_warns_of_a_misspelt_trait(cli):
    assert cli("check", *HEADS).stdout == "ok      learner centroids\n"
    write("mine.py", (PLUGINS / "heads.py").read_text().replace("uses_unlabelled", "uses_unlabeled"))
    assert "Did you mean uses_unlabelled?" in cli("check", "--plugin", "mine.py").stdout


def test_a_learner_that_wraps_a_pretrained_one_ranks_as_pretrained():
    @attrs.frozen
    class Outside(Raw):
        pretrained = "outside"

    @attrs.frozen
    class Wrapper:
        def fit(self, task):
            return Outside().fit(task)

    records = dataeff.run(datasets="digits", learners=[{"wrapper": Wrapper}, "raw"], protocols=POOL).records
    assert {(r["learner"]["name"], r["pretrained"]) for r in records} == {
        ("wrapper", "outside"),
        ("raw", False),
    }


def test_the_flag_for_heads_takes_tune_and_grid():
    def ids(**entries):
        return [
            trial.id
            for trial in dataeff.plan(datasets="digits", protocols="learning-curve", **entries).trials
        ]

    for choice in ("tune(probe, kernel)", "grid(probe, kernel)"):
        assert ids(learners="raw", heads=choice) == ids(learners=f"raw(head={choice})")


def test_a_head_that_reads_the_pool_is_told_of_when_it_gets_none(caplog):
    for protocols in ('learning-curve(unlabelled=grid(0, "all"))', "active-curve"):
        dataeff.plan(datasets="digits", learners="raw(head=graph)", protocols=protocols)
    assert not caplog.text
    dataeff.plan(datasets="digits", learners="raw(head=graph)", protocols="learning-curve")
    assert 'learning-curve(unlabelled="all") gives them' in caplog.text
