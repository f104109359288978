"""active-curve, episodes, the conditions, and the standard benchmark's draws."""

import functools
import itertools
from pathlib import Path

import attrs
import numpy as np
import pytest
from conftest import Spy, stored

import dataeff_core as dataeff
from dataeff_core import Bench, Data, Samples
from dataeff_core.base.digests import fingerprint
from dataeff_core.execution.execute import run_protocol
from dataeff_pretrained.known import KNOWN
from dataeff_protocols import ActiveCurve, Episodes, LearningCurve, StandardActiveCurve, StandardCurve


def numbered(n_classes, per_class, shape=(2,)):
    """Each vector is its own number and its class."""

    def part(start):
        labels = np.arange(n_classes * per_class) % n_classes
        items = np.c_[start + np.arange(len(labels)), labels].astype(np.float32)
        return Samples(items if len(shape) == 1 else items.reshape(-1, *shape) / 1e5, labels)

    return Data([f"c{n}" for n in range(n_classes)], part(0), part(50_000))


DATA = numbered(10, 120)


def ran(protocol, data=DATA, repeat=0, **point):
    run_protocol(protocol, data, point, bench := Bench(Spy(), repeat=repeat, keep=True))
    return bench


def test_noise_makes_that_share_of_the_labels_wrong_and_smaller_draws_stay_within_larger_ones():
    clean = ran(LearningCurve(), per_class=8).fits[0].train
    small, large = (ran(LearningCurve(noise=0.2), per_class=size).fits[0] for size in (1, 8))
    assert np.array_equal(large.train.items, clean.items) and np.sum(large.train.labels != clean.labels) == 16
    assert np.array_equal(small.train.labels, large.train.labels[::8])
    assert np.array_equal(large.tested[0][0].labels, DATA.test.labels)
    assert len(set(clean.labels[large.train.labels != clean.labels])) > 6


def test_a_tail_and_copies_change_only_the_pool():
    clean, tail, copies = (
        ran(LearningCurve(unlabelled="all", **c), per_class=2) for c in ({}, {"tail": 10}, {"copies": 12})
    )
    assert clean.tally()["draw"] == tail.tally()["draw"] == copies.tally()["draw"]
    counts = np.bincount(tail.learner.tasks[0].unlabelled[:, 1].astype(int))
    assert sorted(counts) == pytest.approx(np.geomspace(12, 120, 10), abs=0.5)
    assert np.unique(copies.learner.tasks[0].unlabelled[:, 0], return_counts=True)[1].tolist() == [12] * 100


def test_strangers_are_only_in_the_pool_and_two_classes_must_stay():
    bench = ran(LearningCurve(unlabelled="all", strangers=0.5), per_class=2)
    [task], [(test, _)] = bench.learner.tasks, bench.fits[0].tested
    for samples in (task.train, test):
        assert [task.classes[label] for label in samples.labels] == [f"c{n:.0f}" for n in samples.items[:, 1]]
    assert task.n_classes == 5 and len(test) == 600 and len(set(task.unlabelled[:, 1])) == 10
    assert "fewer than two" in LearningCurve(strangers=0.5).cannot_take(numbered(2, 5).info())


def test_the_control_of_strangers_differs_only_in_its_pool():
    mixed, control = (
        ran(LearningCurve(unlabelled="all", strangers=0.5, control=control), per_class=2)
        for control in (False, True)
    )
    assert mixed.tally()["draw"] == control.tally()["draw"]
    assert np.array_equal(mixed.fits[0].tested[0][0].items, control.fits[0].tested[0][0].items)
    [with_strangers], [without] = mixed.learner.tasks, control.learner.tasks
    is_known = np.isin(with_strangers.unlabelled[:, 1], without.train.items[:, 1])
    assert np.array_equal(without.unlabelled, with_strangers.unlabelled[is_known]) and is_known.mean() == 0.5


@attrs.frozen
class Logged:
    def choose(self, query):
        with open("rounds.log", "a") as log:
            print(len(query.labelled), query.count, file=log)
        return np.random.RandomState(query.count).permutation(query.unlabelled)[: query.count]


@pytest.mark.workers
def test_a_whole_active_curve_costs_one_trajectory():
    work = {"datasets": "digits", "learners": "nearest-neighbour", "selectors": {"logged": Logged}}
    records = dataeff.run(**work, protocols="active-curve(per_class=[1,2,4,8])", jobs=2).records
    assert Path("rounds.log").read_text().splitlines() == ["0 10", "10 10", "20 20", "40 40"]
    assert [record["n_train"] for record in records] == [10, 20, 40, 80]
    assert dataeff.replay(records[-1], selector=work["selectors"]).metrics == records[-1]["metrics"]


@pytest.mark.parametrize("steps", [{}, {"start": 7, "step": 9}])
def test_the_labels_of_an_active_curve_are_nested_also_between_rounds(steps):
    def chosen(count):
        bench = Bench(Spy(), keep=True, selector=Logged())
        ActiveCurve(labels=(count,), **steps).run(DATA, {"labels": count}, bench)
        return bench.fits[0].train.rows.tolist()

    largest = chosen(50)
    assert all(chosen(count) == largest[:count] for count in (3, 10, 25, 30)) and len(set(largest)) == 50


@pytest.mark.parametrize("data", [DATA, attrs.evolve(DATA, test=None)], ids=["test set", "none"])
def test_episodes_have_their_ways_shots_and_queries_and_no_leak(data):
    one, five = (ran(Episodes(episodes=20), data, shots=shots) for shots in (1, 5))
    for fewer, more, task in zip(one.fits, five.fits, five.learner.tasks, strict=True):
        queries = more.tested[0][0]
        assert (
            np.bincount(more.train.labels).tolist() == [5] * 5
            and np.bincount(queries.labels).tolist() == [15] * 5
        )
        assert set(fewer.train.items[:, 0]) < set(more.train.items[:, 0])
        assert not set(more.train.items[:, 0]) & set(queries.items[:, 0])
        assert [task.classes[label] for label in queries.labels] == [f"c{n:.0f}" for n in queries.items[:, 1]]


@pytest.mark.slow
def test_unequal_queries_follow_the_dirichlet_distribution():
    fits = ran(Episodes(episodes=300, imbalance=2), shots=1).fits
    shares = np.array([np.bincount(fit.tested[0][0].labels, minlength=5) for fit in fits]) / 75
    assert np.allclose(shares.sum(1), 1) and shares.var() == pytest.approx(0.2 * 0.8 / (5 * 2 + 1), rel=0.12)


def test_an_episodes_record_counts_distinct_items_and_its_episodes():
    dataeff.run(datasets="digits", learners="nearest-neighbour", protocols="episodes(shots=1, episodes=64)")
    [record] = stored()
    assert record["n_test"] == 500 and record["sampling"]["episodes"] == 64 and record["n_train"] == 5


def test_an_image_task_touches_at_most_2000_images_whatever_the_seed():
    images, seen = numbered(10, 400, (1, 1, 2)), set()
    for protocol, repeat in itertools.product((StandardCurve(), StandardActiveCurve()), (0, 1)):
        bench = ran(protocol, images, repeat, per_class=128)
        [task], [(test, _)] = bench.learner.tasks, bench.fits[0].tested
        seen |= {*task.train.items[:, 0, 0, 0], *task.unlabelled[:, 0, 0, 0], *test.items[:, 0, 0, 0]}
    assert len(seen) == 2000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "digest"),
    [
        ("standard", "32ac1dc7ec0bdd51"),
        ("standard-active", "e3e4a3873625e632"),
        ("standard-robust", "6cd507c264fb4bd2"),
    ],
)
def test_the_draws_of_version_1_are_pinned(suite, digest, real_data):
    drawn, load = [], functools.cache(lambda dataset: dataset.load())
    for trial in dataeff.plan(suite, repeats=1).trials:
        is_control = "control" in trial.combination.protocol.identity["params"]  # it is no part of the score
        if trial.point["per_class"] == 8 and not is_control:
            entries = trial.combination
            bench = ran(entries.protocol.instance, load(entries.dataset.instance), **trial.point)
            # Not the pool's pixels, in which JPEG decoders differ.
            drawn.append([str(entries.dataset), str(entries.learner), bench.tally()])
    assert fingerprint(str(drawn)) == digest, "A change of the tasks or the draws needs a new version."


def test_the_encoders_of_version_1_are_pinned():
    assert KNOWN["facebook/dinov2-small"].commit == "ed25f3a31f01632728cabb09d1542f84ab7b0056"
    assert (
        KNOWN["sentence-transformers/all-MiniLM-L6-v2"].commit == "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    )


def test_without_a_network_the_tasks_at_hand_run_and_the_message_says_where_the_rest_go(
    cli, real_data, monkeypatch
):
    Path("few").mkdir()
    Path("few/car").symlink_to(real_data / "car")
    monkeypatch.setenv("DATAEFF_DATA", "few")
    done = cli("run", "standard", "--head", "nearest-mean", "--repeats", 1)
    assert {record["dataset"]["name"] for record in stored()} == {"car"}
    assert "no score, which takes 5 repeats" in done.stderr
    assert "Left out heart. Cannot download" in done.stderr and "Put these files in few/heart" in done.stderr
