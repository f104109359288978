import shutil
import tarfile
from pathlib import Path

import attrs
import numpy as np
import pytest
from made_up import jpeg, write_cifar, write_eurosat, write_idx, write_medmnist

from dataeff_cifar import Cifar10
from dataeff_core import ContractError, InputError, check, plan
from dataeff_core.data import fingerprint
from dataeff_eurosat import EuroSat
from dataeff_medmnist import MedMnist
from dataeff_medmnist.listings import LISTINGS
from dataeff_mnist import MnistImg


def planned(dataset):
    return plan(datasets=dataset, learners="logistic", protocols="learning-curve(per_class=1)").trials


def unpack_cifar(*names):
    write_cifar()
    archive = Path("data/cifar10/cifar-10-binary.tar.gz")
    with tarfile.open(archive) as tar:
        tar.extractall(archive.parent, [m for m in tar if Path(m.name).stem in names], filter="data")
    archive.unlink()


@pytest.mark.parametrize(
    "dataset",
    ["cifar10(batches=1)", "mnist-img(batches=2)", "eurosat", *(f"medmnist(name='{n}')" for n in LISTINGS)],
)
def test_a_plan_needs_no_data(dataset):
    assert planned(dataset) and not Path("data").exists()


def test_batches_are_the_first_files_and_the_default_is_unchanged():
    write_cifar()
    for batches in (1, 5, 2):
        data = Cifar10(batches).load()
        assert data.train.images[::10, 0, 0, 0].tolist() == [30, 60, 90, 120, 150][:batches]
        assert set(data.test.images[:, 0, 0, 0]) == {180}
    whole = Cifar10().load()
    parts = []
    for name, split in (("test", whole.test), ("train", whole.train)):
        parts += [f"{name}_images", split.images, f"{name}_labels", split.labels.astype(np.uint8)]
    assert whole.fingerprint == fingerprint(*parts)
    assert (
        planned("cifar10")[0].id == planned("cifar10(batches=5)")[0].id != planned("cifar10(batches=4)")[0].id
    )


def test_a_half_filled_folder_serves_only_those_who_need_no_more(cli):
    unpack_cifar("data_batch_1", "data_batch_3", "test_batch")
    assert "present" in cli("data", "status", "cifar10(batches=1)").stdout
    report = cli("data", "status", "cifar10").stdout
    assert "present" not in report and "lacks data_batch_2.bin, data_batch_4.bin, data_batch_5.bin" in report
    assert planned("cifar10")
    with pytest.raises(InputError, match=r"cifar-10-batches-bin lacks data_batch_2\.bin\.$"):
        Cifar10(2).load()
    unpacked = Cifar10(1).load().fingerprint
    shutil.rmtree("data")
    write_cifar()
    assert Cifar10(1).load().fingerprint == unpacked


def test_an_empty_folder_is_not_data(cli):
    Path("data/omniglot/images_background/Latin").mkdir(parents=True)
    assert "omniglot/images_background.zip" in cli("data", "status", "omniglot").stdout


def test_mnist_img_splits_the_batches_that_it_has():
    digits = write_idx("data/mnist")["train-images-idx3"]
    unpack_cifar("data_batch_1", "data_batch_2", "test_batch")
    data = MnistImg(batches=2).load()
    assert set(data.train.images[:100, 0][digits[:100] == 0]) == {11, 21}
    assert set(data.validation.images[:20, 0][digits[100:] == 0]) == {21}


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("cifar10(batches=0)", "batches"),
        ("cifar10(batches=6)", "batches"),
        ("mnist-img(batches=1, backgrounds='a.npz')", "Give one of them"),
        ("medmnist(name='chest')", "several labels"),
        ("medmnist(name='organmnist3d')", "3-D"),
        ("medmnist(name='lung')", "not a set of MedMNIST.*pneumonia"),
    ],
)
def test_bad_parameters_are_refused(dataset, message):
    with pytest.raises(InputError, match=message):
        planned(dataset)


@pytest.mark.slow
def test_eurosat_is_the_same_from_every_form(cli):
    declared = EuroSat().describe()
    write_eurosat("EuroSAT_RGB.zip", "EuroSAT_RGB")
    data = EuroSat().load()
    assert attrs.evolve(data.info(), fingerprint=None) == declared
    for split, green in ((data.train, 0), (data.test, 200)):
        colours = split.images[:, :, 5, 5].astype(int)
        assert abs(colours[:, 0] - 20 * split.labels).max() < 4 and abs(colours[:, 1] - green).max() < 4

    older = write_eurosat("EuroSAT.zip", "2750", count=420)
    assert EuroSat().load().info() == data.info()
    shutil.unpack_archive(older, older.parent)
    older.unlink()
    unpacked = EuroSat().load()
    assert (unpacked.fingerprint, unpacked.content_digest()) == (data.fingerprint, data.content_digest())

    tile = Path("data/eurosat/2750/River/River_400.jpg")
    tile.write_bytes(tile.read_bytes() + b"\0")  # the same pixels
    assert EuroSat().load().fingerprint != data.fingerprint
    shutil.rmtree(tile.parent)
    report = cli("data", "status", "eurosat").stdout
    assert "2750 lacks River/River_1.jpg" in report and "and 395 more" in report


@pytest.mark.parametrize(
    ("count", "tile", "message"),
    [
        (399, jpeg(0, 0), "lacks 10 .*AnnualCrop_400"),
        (400, b"text", "Forest_1.jpg"),
        (400, jpeg(0, 0, 8), "64×64"),
    ],
    ids=["short", "no picture", "small"],
)
def test_a_bad_eurosat_archive_is_named(count, tile, message):
    write_eurosat("EuroSAT_RGB.zip", "EuroSAT_RGB", count, {"Forest/Forest_1.jpg": tile})
    with pytest.raises(InputError, match=message):
        EuroSat().load()


def test_medmnist_keeps_its_splits_in_grey_and_in_colour():
    grey, colour = write_medmnist("oct", (28, 28), 4), write_medmnist("retina", (28, 28, 3), 5)
    assert np.array_equal(MedMnist("oct").load().validation.images[:, 0], grey["val_images"])
    data = MedMnist("retina").load()
    assert np.array_equal(data.test.images[:, 2], colour["test_images"][..., 2])
    assert np.array_equal(data.train.labels, colour["train_labels"][:, 0])
    assert planned("medmnist(name='OCTMNIST')")[0].id == planned("medmnist(name='oct')")[0].id


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"val_labels": None}, "lacks val_labels"),
        ({"train_labels": np.zeros((20, 1), object)}, "never loaded"),
        ({"train_labels": np.zeros((20, 14), int)}, "train_labels"),
        ({"test_labels": np.full((10, 1), 4)}, "test_labels"),
        ({"test_images": np.zeros((10, 28, 28, 28), np.uint8)}, "test_images"),
    ],
)
def test_a_bad_medmnist_file_is_named(changes, message):
    write_medmnist("oct", (28, 28), 4, **changes)
    with pytest.raises(InputError, match=message):
        MedMnist("oct").load()


@pytest.mark.parametrize(
    "dataset", [Cifar10(1), EuroSat(), MedMnist("pneumonia"), MedMnist("breast")], ids=repr
)
def test_the_real_data_is_what_is_declared(dataset, real_data, monkeypatch):
    if dataset.sources[0].missing():
        pytest.skip("its files are not in DATAEFF_DATA")
    found = dataset.load().info()
    monkeypatch.setenv("DATAEFF_DATA", "nothing")
    assert dataset.describe() in (found, attrs.evolve(found, fingerprint=None))


def test_the_copy_in_the_published_breast_set_is_reported_and_can_be_dropped(real_data):
    if MedMnist("breast").sources[0].missing():
        pytest.skip("its file is not in DATAEFF_DATA")
    with pytest.raises(ContractError, match="1 test images also occur in training"):
        check("medmnist(name='breast')")
    assert {finding.status for finding in check("medmnist(name='breast', disjoint=True)")} == {"passed"}
    assert [len(split) for split in MedMnist("breast", disjoint=True).load().splits().values()] == [
        545,
        78,
        156,
    ]
