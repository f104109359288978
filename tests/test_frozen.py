import itertools
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from conftest import PLUGINS, stored, write
from sklearn.datasets import make_moons
from sklearn.neighbors import NearestCentroid

from dataeff_baselines import Logistic, Raw
from dataeff_contour import Contour
from dataeff_core import Bench, Samples
from dataeff_core.data.toys import toy_data, toy_samples
from dataeff_mnist import Digits
from dataeff_protocols import LearningCurve

RUN = ["run", "-d", "digits", "-p", "learning-curve(per_class=[2,5])"]
COUNTED = [*RUN, "--plugin", PLUGINS / "encoders.py", "-l"]
DATA = toy_data(3, 10, (1, 8, 8))


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAEFF_CACHE", str(tmp_path / "cache"))


def encoded():
    """How many images were encoded since the last call."""
    if not Path("encoded.log").exists():
        return 0
    count = np.loadtxt("encoded.log", int, ndmin=2)[:, 1].sum()
    Path("encoded.log").unlink()
    return count


@pytest.mark.workers
def test_each_image_is_encoded_once_for_all_heads_sizes_workers_and_runs(cli):
    run = [*COUNTED, "counted(head=grid(probe, kernel, 'nearest-mean'))", "--repeats", 3, "-j", 2]
    assert "items encoded" in cli(*run).stderr
    draws = (LearningCurve().draw(Digits().load(), 5, Bench(None, repeat=repeat))[0] for repeat in range(3))
    assert encoded() == 500 + len(set(np.concatenate(list(draws))))
    first = {r["id"]: r["metrics"] for r in stored()}
    Path("results.json").unlink()
    cli(*run)
    assert encoded() == 0 and {r["id"]: r["metrics"] for r in stored()} == first
    assert min(r["seconds"] for r in stored()) > 0.002 * 500  # what it would cost without the cache


@pytest.mark.workers
def test_the_cache_is_never_stale_and_survives_a_kill_and_damage(cli):
    Path("fatal").touch()
    cli(*COUNTED, "counted", "-j", 1, status=1)
    cli(*COUNTED, "counted", "-j", 1)
    assert encoded() == 550
    scores = [r["metrics"] for r in stored()]
    shards = sorted(Path("cache/features").rglob("*.npz"), key=lambda path: path.stat().st_size)
    shards[-1].write_bytes(shards[-1].read_bytes()[:5000] + bytes(999) + shards[-1].read_bytes()[5999:])
    shards[-2].write_bytes(bytes(shards[-2].stat().st_size))
    Path("results.json").unlink()
    cli(*COUNTED, "counted", "-j", 1)
    assert 0 < encoded() < 550 and [r["metrics"] for r in stored()] == scores
    cli(*COUNTED, "counted(step=3)", "-j", 1)
    edited = write(
        "encoders.py", (PLUGINS / "encoders.py").read_text().replace("return images[", "return -images[")
    )
    cli(*RUN, "--plugin", edited, "-l", "counted", "-j", 1)
    assert encoded() == 2 * 550


def test_data_shows_and_clears_the_cache_and_nothing_else(cli):
    Bench(Contour(copies=0)).fit(DATA.train).score(toy_samples("many", 3, 100, (1, 8, 8)))
    write("cache/mine/notes.txt", "keep")
    assert "2.4 MB of features" in cli("data").stdout
    cli("data", "clear")
    assert "0.0 MB of features" in cli("data", "status").stdout and Path("cache/mine/notes.txt").exists()
    assert Bench(Contour(copies=0)).fit(DATA.train).score(DATA.train)["accuracy"] == 1


def test_the_heads_are_the_probe_the_nearest_centroid_and_kernel_ridge_regression():
    def predictions(learner):
        return Bench(learner).fit(DATA.train).predict(DATA.test)

    train, test = (s.for_learner().images.reshape(len(s), -1) for s in (DATA.train, DATA.test))
    assert np.array_equal(predictions(Raw()), predictions(Logistic()))
    assert np.array_equal(
        predictions(Raw(head="nearest-mean")), NearestCentroid().fit(train, DATA.train.labels).predict(test)
    )
    assert np.array_equal(predictions(Raw(head="graph")), predictions(Raw(head="kernel")))  # with no pool
    points = np.random.RandomState(0).randn(500, 2).astype(np.float32)
    exclusive_or = Samples(points, points.prod(1) > 0)
    scores = {
        h: Bench(Raw(head=h)).fit(exclusive_or.select(slice(100))).score(exclusive_or)
        for h in ("probe", "kernel")
    }
    assert (
        scores["kernel"]["accuracy"] > 0.9 > 0.7 > scores["probe"]["accuracy"]
        and scores["kernel"]["ece"] < 0.1
    )


def test_raw_standardizes_columns_from_the_training_side():
    train, test = (toy_samples(name, 3, 10, (12,), signal=0.3) for name in ("train", "test"))
    units = np.geomspace(1e-3, 1e4, 12).astype(np.float32)
    fits = [Bench(Raw()).fit(Samples(train.images * scale, train.labels)) for scale in (1, units)]
    assert np.array_equal(fits[0].predict(test), fits[1].predict(Samples(test.images * units, test.labels)))
    assert fits[1].features(fits[1].train).std(0) == pytest.approx(1, abs=1e-4)


def test_the_graph_follows_the_pool_and_is_built_once():
    points, labels = make_moons(700, noise=0.05, random_state=0)
    moons = Samples(points.astype(np.float32), labels)
    pool, test, scores = moons.select(slice(500)), moons.select(slice(500, None)), defaultdict(list)
    for n, head in itertools.product(range(4), ("probe", "graph")):
        train = pool.select([np.flatnonzero(pool.labels == c)[n] for c in (0, 1)])
        scores[head].append(Bench(Raw(head=head)).fit(train, unlabelled=pool.images).score(test)["accuracy"])
    assert min(scores["graph"]) > 0.95 and max(scores["probe"]) < 0.92
    assert len(list(Path("cache").glob("pool-*/index.json"))) == 1
