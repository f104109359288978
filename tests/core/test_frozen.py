import itertools
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from conftest import PLUGINS, shell, stored, write
from sklearn.datasets import make_moons
from sklearn.neighbors import NearestCentroid

from dataeff_baselines import Logistic, Raw
from dataeff_contour import Contour
from dataeff_core import Bench, Samples
from dataeff_core.base.clock import Time, ledger, shared_work
from dataeff_core.data.toys import toy_data, toy_samples
from dataeff_core.frozen import FeatureCache, once_per_pool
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
    assert all(
        r["seconds"] >= r["encoding_seconds"] > 0 for r in stored()
    )  # as it would cost without the cache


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
    assert len(list(Path("cache").glob("pool-*/index.json"))) == 2  # the graph, and its spectrum


@pytest.mark.slow
def test_force_encodes_again_once_and_an_edit_leaves_no_old_copy(cli):
    source = (PLUGINS / "encoders.py").read_text().replace("0.002", "0")
    run = [*RUN, "--plugin", write("encoders.py", source), "-l", "counted(head=grid(probe, kernel))"]
    for flags in ([], ["--force"], ["--force"]):
        cli(*run, *flags)
        assert encoded() == 550
    cli(*run, "-l", "counted(step=3)")
    write("encoders.py", source.replace("return images[", "return -images["))
    cli(*run)
    assert len(list(Path("cache/features").iterdir())) == 2


def test_no_flipped_bit_of_a_shard_gives_wrong_features_or_an_error():
    keys, features = [bytes([n]) * 16 for n in range(3)], np.arange(6, dtype=np.float32).reshape(3, 2)
    FeatureCache(Path("shards")).get(keys, features.__getitem__)
    for bit in np.random.RandomState(0).permutation(6000)[:300]:
        [shard] = Path("shards").glob("*.npz")
        content = bytearray(shard.read_bytes())
        content[bit // 8] ^= 1 << bit % 8
        shard.write_bytes(content)
        assert np.array_equal(FeatureCache(Path("shards")).get(keys, features.__getitem__), features)


WEIGHTED = """
    from pathlib import Path
    import attrs, numpy as np
    from dataeff_core import FrozenLearner, hookimpl
    {top}

    @attrs.frozen
    class Weighted(FrozenLearner):
        def encode(self, images, device):
            return images.reshape(len(images), -1)[:, : {count}]

    @hookimpl
    def dataeff_learners():
        return {{"weighted": Weighted}}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "count"),
    [
        ("", 'int(Path("count.txt").read_text())'),
        ('COUNT = int((Path(__file__).parent / "count.txt").read_text())', "COUNT"),
        ("import counting", "int(counting.FILE.read_text())"),
    ],
)
def test_a_file_named_by_a_path_reruns_the_trials_and_encodes_again(cli, top, count):
    write("counting.py", 'from pathlib import Path\nFILE = Path("count.txt")')
    run, scores = (
        [*RUN, "--plugin", write("mine.py", WEIGHTED.format(top=top, count=count)), "-l", "weighted"],
        [],
    )
    for text in ("784", "2"):
        write("count.txt", text)
        assert "2 trained" in cli(*run).stderr and "0 trained" in cli(*run).stderr
        scores.append(max(record["metrics"]["accuracy"] for record in stored()))
    assert scores[0] > 0.6 > 0.2 > scores[1]


def test_a_path_that_cannot_be_watched_is_named_at_run_time(cli):
    write("count1.txt", "784")
    source = WEIGHTED.format(top="N = 1", count='int(Path(f"count{N}.txt").read_text())')
    cli(*(run := [*RUN, "--plugin", write("mine.py", source), "-l", "weighted"]))
    assert "the files that mine.py finds by a computed Path would go unnoticed" in cli(*run).stderr


def test_functions_of_one_name_in_two_modules_keep_their_own_arrays():
    def build(pool):
        return {"drawn": np.random.RandomState().rand(2)}

    pool = np.zeros((2, 2))
    first = once_per_pool(build, pool)["drawn"]
    assert np.array_equal(once_per_pool(build, pool)["drawn"], first)
    build.__module__ = "conftest"
    assert not np.array_equal(once_per_pool(build, pool)["drawn"], first)


def test_shared_work_inside_shared_work_counts_once():
    before = ledger.now().shared
    with shared_work() as outer:
        with shared_work() as inner:
            inner(Time(shared=100))
        outer(Time(shared=101))
    assert ledger.now().shared - before == pytest.approx(101)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("more", "estimate"), [("", r"about \d"), (', model="facebook/other"', "timed once")]
)
def test_a_dry_run_tells_the_time_of_the_default_model_before_its_download(monkeypatch, more, estimate):
    monkeypatch.setenv("HF_HOME", "empty")
    learner = f"backbone(head=kernel{more})"
    arguments = ["run", "-d", "digits", "-l", learner, "-p", "learning-curve(per_class=1)", "--dry-run"]
    printed = shell(sys.executable, "-m", "dataeff_core", *arguments).stdout
    assert "To download: the model" in printed and re.search(f"510 items, {estimate}", printed)


@pytest.mark.slow
def test_a_dry_run_counts_what_is_to_encode_and_features_move_between_caches(cli, monkeypatch):
    plugin = ["--plugin", PLUGINS / "encoders.py"]
    assert "To encode with counted: 550 items, about" in cli(*COUNTED, "counted", "--dry-run").stdout
    encoded()
    cli(*COUNTED, "counted")
    assert encoded() == 550
    assert "Nothing is left to encode" in cli(*COUNTED, "counted(head=kernel)", "--dry-run").stdout
    assert "550 items" in cli("data", "export", "-l", "counted", *plugin).stderr
    assert "a registry" in cli("data", "export", *plugin, "--out", "results.json", status=2).stderr
    monkeypatch.setenv("DATAEFF_CACHE", "elsewhere")
    content = bytearray(Path("features.zip").read_bytes())
    content[len(content) // 2] ^= 1
    Path("damaged.zip").write_bytes(content)
    assert "Nothing was added" in cli("data", "import", "damaged.zip", status=2).stderr
    assert not Path("elsewhere").exists() and not cli("data", "import", "features.zip", *plugin).stderr
    cli(*COUNTED, "counted(head=kernel)")
    assert encoded() == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "more",
    [
        ("-p", "episodes(shots=2, episodes=100)"),
        ("-p", "active-curve(per_class=[1,2,3,4,5,6])", "-s", "coreset"),
    ],
)
def test_a_trials_time_counts_the_encoding_of_an_item_once(cli, more, monkeypatch):
    monkeypatch.setattr(FeatureCache, "seconds_per_item", lambda _: 1.0)
    cli("run", "-d", "digits", "--plugin", PLUGINS / "encoders.py", "-l", "counted", "--repeats", 1, *more)
    [folder] = Path("cache/features").iterdir()
    count = FeatureCache(folder).count()
    assert 0.5 * count < max(record["encoding_seconds"] for record in stored()) < 2.5 * count
    assert all(0 < record["cpu_seconds"] < 0.5 * count for record in stored())
