import itertools
import os
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from conftest import DATAEFF, PLUGINS, shell, stored, write
from made_up import write_model
from PIL import Image
from sklearn.datasets import make_moons
from sklearn.neighbors import NearestCentroid

import dataeff_core as dataeff
from dataeff_baselines import Logistic, Raw
from dataeff_contour import Contour
from dataeff_core import Bench, Samples
from dataeff_core.data.toys import toy_data, toy_samples
from dataeff_mnist import Digits
from dataeff_pretrained import Backbone, Finetune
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


def test_each_image_is_encoded_once_for_all_heads_sizes_workers_and_runs(cli):
    run = [*COUNTED, "counted(head=grid(probe, kernel, 'nearest-mean'))", "--repeats", 3, "-j", 2]
    assert "items encoded" in cli(*run).stderr
    draws = (LearningCurve().draw(Digits().load(), 5, Bench(None, repeat=repeat))[0] for repeat in range(3))
    assert encoded() == 500 + len(set(np.concatenate(list(draws))))
    first = {r["id"]: r["metrics"] for r in stored()}
    cli(*run, "--force")
    assert encoded() == 0 and {r["id"]: r["metrics"] for r in stored()} == first
    assert min(r["seconds"] for r in stored()) > 0.002 * 500  # what it would cost without the cache


def test_the_cache_is_never_stale_and_survives_a_kill_and_damage(cli):
    Path("fatal").touch()
    cli(*COUNTED, "counted", "-j", 1, status=1)
    cli(*COUNTED, "counted", "-j", 1)
    assert encoded() == 550
    scores = [r["metrics"] for r in stored()]
    shards = sorted(Path("cache/features").rglob("*.npz"), key=lambda path: path.stat().st_size)
    shards[-1].write_bytes(shards[-1].read_bytes()[:5000] + bytes(999) + shards[-1].read_bytes()[5999:])
    shards[-2].write_bytes(bytes(shards[-2].stat().st_size))
    cli(*COUNTED, "counted", "-j", 1, "--force")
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
    assert len(list(Path("cache").glob("graph-*/index.json"))) == 1


def test_a_folders_model_is_rerun_when_its_weights_change_and_pickles_are_refused(cli):
    run = ["run", "-d", "digits", "-p", "learning-curve(per_class=2)", "-l", "backbone(model=tiny)"]
    found = []
    for seed in (0, 0, 1):
        write_model("tiny", seed)
        found.append(("1 trained" in cli(*run).stderr, stored()[0]["metrics"]["log_loss"]))
    assert [trained for trained, _ in found] == [True, False, True] and found[0][1] != found[2][1]
    assert stored()[0]["pretrained"] == "tiny" and stored()[0]["provenance"]["sources"]["learner.weights"]
    Path("tiny/model.safetensors").rename("tiny/pytorch_model.bin")
    assert "has no model.safetensors" in cli(*run, status=2).stderr


def test_without_a_network_or_the_extra_one_message_says_what_to_do(cli, monkeypatch):
    offline = os.environ | {"HF_HOME": "empty", "HF_HUB_CACHE": "empty", "HF_HUB_OFFLINE": "1"}
    message = shell(*DATAEFF, *RUN, "-l", "backbone", env=offline, status=2).stderr
    assert message.count("\n") == 1 and "into a folder" in message
    assert "2 to run" in shell(*DATAEFF, *RUN, "-l", "backbone", "--dry-run", env=offline).stdout
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert '".[pretrained]"' in cli(*RUN, "-l", "backbone", status=2).stderr


@pytest.mark.parametrize(
    ("model", "processor"),
    [
        ("facebook/dinov2-small", "Bit"),
        ("microsoft/resnet-50", "ConvNext"),
        ("google/vit-base-patch16-224", "ViT"),
    ],
)
def test_features_are_those_of_the_librarys_own_preprocessing(model, processor):
    import torch
    import transformers

    try:
        folder = Backbone(model=model).folder()
    except dataeff.InputError as error:
        pytest.skip(str(error))
    images = np.stack(
        [
            np.asarray(Image.fromarray(image.transpose(1, 2, 0)).resize((40, 32)))
            for image in toy_samples("x", 2, 1, (3, 8, 8)).images
        ]
    )
    name = f"{processor}ImageProcessor"  # in transformers 5, the plain name needs torchvision
    preprocess = getattr(transformers, f"{name}Pil", None) or getattr(transformers, name)
    inputs = preprocess.from_pretrained(folder)(list(images), return_tensors="pt")
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(folder)(**inputs)
    expected = (
        (output.last_hidden_state[:, 0] if processor == "ViT" else output.pooler_output).flatten(1).numpy()
    )
    found = Backbone(model=model).encode(images.transpose(0, 3, 1, 2).astype(np.float32) / 255, "cpu")
    assert np.linalg.norm(found - expected) < 0.08 * np.linalg.norm(expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_finetune_starts_as_the_probe_and_improves_on_it(n_classes):
    write_model("tiny")
    train, test = (toy_samples(name, n_classes, 10, (1, 28, 28), signal=0.3) for name in ("train", "test"))
    learners = (
        Backbone(model="tiny"),
        *(Finetune("tiny", min_steps=40, learning_rate=rate) for rate in (1e-12, 1e-3)),
    )
    probe, unmoved, trained = (Bench(learner).fit(train) for learner in learners)
    assert unmoved.classify(test.images)[1] == pytest.approx(probe.classify(test.images)[1], abs=1e-3)
    assert trained.score(train)["log_loss"] < probe.score(train)["log_loss"] / 2
