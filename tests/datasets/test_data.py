import zipfile
from pathlib import Path

import numpy as np
import pytest
from made_up import write_cifar, write_idx

from dataeff_cifar import Cifar10
from dataeff_core import InputError, plan
from dataeff_core.data import cached_arrays
from dataeff_mnist import Digits, FashionMnist, Kmnist, Mnist, MnistImg, MnistNoise
from dataeff_omniglot import Omniglot


def test_without_a_network_the_error_says_which_files_go_where(cli):
    message = cli("run", "mnist-curve", status=2).stderr
    assert str(Path("data/mnist").resolve()) in message and "t10k-labels-idx1-ubyte.gz" in message
    assert "mnist/train-images-idx3-ubyte.gz" in cli("data", "status").stdout


@pytest.mark.parametrize(
    ("dataset", "name"), [(Mnist, "mnist"), (FashionMnist, "fashion-mnist"), (Kmnist, "kmnist")]
)
def test_files_are_identified_by_their_decoded_content(monkeypatch, dataset, name):
    found = []
    for folder, zipped, seed in (("a", True, 0), ("b", False, 0), ("b", False, 1)):
        arrays = write_idx(f"{folder}/{name}", zipped, seed)
        monkeypatch.setenv("DATAEFF_DATA", folder)
        assert np.array_equal(dataset().load().test.images[:, 0], arrays["t10k-images-idx3"])
        found.append(
            plan(datasets=name, learners="logistic", protocols="learning-curve(per_class=1)").trials[0].id
        )
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("zipped", [True, False])
def test_a_truncated_file_is_named(zipped):
    write_idx("data/mnist", zipped)
    Mnist().load()
    path = next(Path("data/mnist").glob("train-images*"))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"train-images.* is truncated or damaged"):
        Mnist().load()


def test_arrays_are_built_once_and_again_if_the_cache_is_cut(cache):
    builds = []

    def load():
        return cached_arrays("once", 1, lambda: builds.append(1) or {"x": np.arange(1000)})["x"].sum()

    assert load() == load() == 499500 and len(builds) == 1
    file = next(cache.glob("once-*/x.npy"))
    file.write_bytes(file.read_bytes()[:500])
    assert load() == 499500 and len(builds) == 2


def test_cifar_is_read_from_the_binary_archive():
    write_cifar()
    data = Cifar10().load()
    assert data.train.images.shape == (50, 3, 32, 32) and data.test.images[4, :, 9, 9].tolist() == [180, 3, 0]
    assert data.test.labels.tolist() == list(range(10))


def test_backgrounds_show_only_behind_the_digit_and_come_from_their_own_split():
    digits = write_idx("data/mnist")["train-images-idx3"]
    write_cifar()
    data = MnistImg().load()
    ink = np.tile(digits[:100], (2, 1, 1))
    assert np.array_equal(data.train.images[:, 0][ink > 0], ink[ink > 0])
    assert set(data.train.images[:, 0][ink == 0]) == {11, 21, 31, 41}
    assert set(data.validation.images[:20, 0][digits[100:] == 0]) == {51}
    assert [len(split) for split in data.splits().values()] == [200, 40, 100]
    assert data.train.groups.tolist() == [*range(100)] * 2


def test_noise_is_smoothed_fresh_for_each_copy_and_the_same_in_any_cache(monkeypatch):
    digits = write_idx("data/mnist")["train-images-idx3"][:100]
    images = MnistNoise().load().train.images[:, 0]
    noise = images[:100][digits == 0] / 255
    assert (noise.mean(), noise.std()) == pytest.approx((0.5, (1 / 12 / 9) ** 0.5), abs=0.005)
    assert not np.array_equal(images[:100], images[100:])
    monkeypatch.setenv("DATAEFF_CACHE", "another")
    assert np.array_equal(MnistNoise().load().train.images[:, 0], images)


def test_digits_declares_what_it_loads():
    assert Digits().describe() == Digits().load().info()


@pytest.mark.parametrize("dataset", [Mnist(), MnistNoise(), Omniglot()])
def test_the_real_data_is_what_is_declared(dataset, real_data, monkeypatch):
    found = dataset.load().info()
    monkeypatch.setenv("DATAEFF_DATA", "nothing")
    assert dataset.describe() == found


@pytest.mark.slow
def test_omniglot_is_the_same_unpacked_and_shrinks_by_means(real_data, monkeypatch):
    zipped, full = Omniglot().load(), Omniglot(105).load()
    means = full.train.images[:50].reshape(50, 1, 35, 3, 35, 3).mean((3, 5))
    assert np.abs(zipped.train.images[:50] - means).max() <= 0.5 and means.mean() < 40
    for archive in (real_data / "omniglot").glob("*.zip"):
        zipfile.ZipFile(archive).extractall("unpacked/omniglot")
    monkeypatch.setenv("DATAEFF_DATA", "unpacked")
    assert Omniglot().load().fingerprint == zipped.fingerprint
