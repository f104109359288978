import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import stored
from PIL import Image

from dataeff_core import InputError
from dataeff_own_data import Folder, Npz


def put(path, image, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)


def pets(root="pets", count=12):
    random = np.random.RandomState(0)
    for label, name in enumerate(["chat tigré", "dog"]):
        for n in range(count * (label + 1)):
            put(
                f"{root}/{name}/p{n // 3}_{n}.png",
                random.randint(100 * label, 150 + 100 * label, (9 + n, 12), np.uint8),
            )
    return Path(root)


def test_every_kind_of_file_gives_the_picture_that_people_see():
    grey = np.kron([[255, 0], [128, 64]], np.ones((16, 16))).astype(np.uint8)
    plain = Image.fromarray(grey)
    rotated = Image.Exif()
    rotated[0x0112] = 6
    hidden = np.dstack([np.where(grey == 255, 0, grey)] * 3 + [np.where(grey == 255, 0, 255)]).astype(
        np.uint8
    )
    put("x/a/rgb.bmp", plain.convert("RGB"))
    put("x/a/palette.gif", plain.convert("P"))
    put("x/a/alpha.png", hidden)
    put("x/a/deep.png", grey.astype(np.uint16) * 257)
    put("x/b/deep.tiff", grey.astype(np.uint16) * 257)
    put("x/b/cmyk.tif", plain.convert("CMYK"))
    put("x/b/more/PHOTO 1.JPG", plain.rotate(90), exif=rotated, quality=100)
    put("x/b/large.png", plain.resize((64, 96), Image.Resampling.NEAREST))
    for clutter in ("x/.DS_Store", "x/a/Thumbs.db", "x/a/._rgb.bmp", "x/__MACOSX/a/rgb.bmp", "x/b/notes.txt"):
        Path(clutter).parent.mkdir(parents=True, exist_ok=True)
        Path(clutter).write_text("not a picture")
    data = Folder(Path("x")).load()
    images = np.concatenate([data.train.images, data.test.images]).astype(int)
    assert data.classes == ("a", "b") and images.shape == (8, 1, 32, 32)
    assert np.abs(images[:, 0, 8::16, 8::16] - [[255, 0], [128, 64]]).max() <= 1
    assert Folder(Path("x"), 8, grey=False, invert=True).load().train.images[0, :, 0, 0].tolist() == [0, 0, 0]


def test_the_identity_is_the_content(cli):
    def run(path):
        return cli(
            "run",
            "-d",
            f'folder(path="{path}", size=8)',
            "-l",
            "nearest-neighbour",
            "-p",
            "cv-curve(sizes=10)",
        )

    assert "balanced accuracy" in run(pets().resolve()).stdout
    assert str(Path.cwd()) not in Path("results.json").read_text() and stored()[0]["n_test"] == 36
    shutil.move("pets", "moved")
    shutil.move("moved/chat tigré", "moved/chat tigre\u0301")
    Path("moved/dog/p0_0.png").rename("moved/dog/z.png")
    assert "0 trained" in run("moved").stderr
    put("moved/dog/z.png", np.zeros((5, 5), np.uint8))
    assert "1 trained" in run("moved").stderr


def test_the_split_is_stratified_or_given_and_keeps_groups_whole():
    assert np.bincount(Folder(pets()).load().test.labels).tolist() == [3, 6]
    data = Folder(Path("pets"), groups=r"^(p\d+)_").load()
    assert not set(data.train.groups) & set(data.test.groups) and set(data.test.labels) == {0, 1}
    pets("given/Train"), pets("given/test", 2)
    sizes = [len(split) for split in Folder(Path("given")).load().splits().values()]
    assert sizes == [34, 6]  # two training images are copies of test images
    with pytest.raises(InputError, match="'p0' is on both sides"):
        Folder(Path("given"), groups=r"p\d+").load()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: Path("pets/dog/bad.jpg").write_text("x"), "bad.jpg"),
        (
            lambda: Path("pets/dog/p0_0.png").write_bytes(Path("pets/dog/p0_0.png").read_bytes()[:70]),
            "p0_0.png",
        ),
        (lambda: Path("pets/fish").mkdir(), "'fish' is empty"),
        (lambda: shutil.rmtree("pets/dog"), "two or more classes"),
        (lambda: shutil.rmtree("pets"), "no folder"),
        (lambda: put("pets/dog/vast.png", Image.new("1", (10_000, 9000))), "the limit is"),
    ],
)
def test_what_is_wrong_with_a_folder_is_named(spoil, message):
    pets()
    spoil()
    with pytest.raises(InputError, match=message):
        Folder(Path("pets")).load()


PIXELS = np.random.RandomState(0).randint(256, size=(12, 3, 6, 5)).astype(np.uint8)
LABELS = np.arange(12) % 2


def npz(images=PIXELS, labels=LABELS, names=("x_{}", "y_{}"), **params):
    parts = {"train": slice(8), "test": slice(8, None)}
    np.savez(
        "d.npz",
        **{
            n.format(s): a[part]
            for s, part in parts.items()
            for n, a in zip(names, (images, labels), strict=True)
        },
    )
    return Npz(Path("d.npz"), **params).load()


@pytest.mark.parametrize(
    "form",
    [
        {
            "images": PIXELS.transpose(0, 2, 3, 1),
            "labels": LABELS[:, None],
            "names": ("{}_images", "{}_labels"),
        },
        {"images": PIXELS / 255, "labels": LABELS * 10 - 3},
        {"images": PIXELS.astype(np.float32), "maximum": 255.0, "labels": LABELS.astype(float)},
        {"images": 255 - PIXELS, "invert": True, "labels": np.array(["cat", "dog"])[LABELS]},
        {"images": PIXELS.astype(float), "labels": np.eye(2)[LABELS]},
        {"images": PIXELS / 128 - 1},
        {"images": PIXELS.astype(np.int32) * 3 + 2**30},
        {"labels": np.array([b"cat", b"dog"])[LABELS]},
    ],
)
def test_every_form_of_an_npz_gives_the_same_samples(form):
    data = npz(**form)
    assert np.array_equal(data.test.images, PIXELS[8:]) and np.array_equal(data.test.labels, LABELS[8:])


def test_fixed_subset_refuses_the_head_of_data_that_is_sorted_by_class(cli):
    run = ["run", "-d", "npz(path='d.npz')", "-l", "logistic", "-p"]
    npz(labels=np.arange(12) // 4 % 2)
    assert "sorted by class" in cli(*run, "fixed-subset(sizes=4)", status=2).stderr
    cli(*run, "fixed-subset(sizes=5)")
    npz()
    cli(*run, "fixed-subset(sizes=4)")


def test_an_npz_may_lack_channels_and_have_a_validation_set():
    np.savez(
        "m.npz",
        train_images=PIXELS[:, 0],
        train_labels=LABELS,
        val_images=PIXELS[:2, 1],
        val_labels=LABELS[:2],
    )
    data = Npz(Path("m.npz")).load()
    assert data.train.images.shape[1:] == (1, 6, 5) and len(data.validation) == 2 and data.carved_test


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"images": PIXELS.astype(float), "maximum": 100}, "outside 0 to maximum"),
        ({"images": np.r_[PIXELS[:8], PIXELS[8:] / 255]}, "some images range to 1"),
        ({"images": PIXELS * 0}, "come out alike"),
        ({"images": PIXELS * np.nan}, "finite"),
        ({"images": PIXELS[..., :3]}, 'channels="first"'),
        ({"images": PIXELS[:, 0, 0, 0]}, r"\(N, H, W\)"),
        ({"labels": np.c_[LABELS, LABELS]}, "target=.tags"),
        ({"labels": LABELS / 3}, "whole numbers"),
        ({"labels": LABELS.astype(object)}, "pickled"),
        ({"labels": np.arange(12) // 4}, "'2' has no training image"),
        ({"names": ("pics_{}", "y_{}")}, "It has: pics_train"),
    ],
)
def test_an_ambiguous_npz_gets_a_message(form, message):
    with pytest.raises(InputError, match=message):
        npz(**form)


def test_a_vast_array_is_refused_from_its_header():
    with zipfile.ZipFile("d.npz", "w") as archive, archive.open("x_train.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "|u1", "fortran_order": False, "shape": (10**9, 28, 28)}
        )
    with pytest.raises(InputError, match="the limit is"):
        Npz(Path("d.npz")).load()


def test_folders_of_one_name_stay_apart_and_can_be_verified(cli):
    for site, count in (("a", 12), ("b", 9)):
        path = pets(f"{site}/images", count)
        cli("run", "-d", f'folder(path="{path}")', "-l", "nearest-neighbour", "-p", "fixed-subset(sizes=15)")
    assert min(record["metrics"]["accuracy"] for record in stored()) > 0.9  # the first images mix the classes
    cli("remove", "-d", 'folder(path="a/images")', "--yes")
    assert [record["dataset"]["params"]["path"] for record in stored()] == ["b/images"]
    shutil.copytree("b", "new/b")
    shutil.rmtree("b")
    assert "1 same" in cli("verify", "--rerun", "1", "-d", 'folder(path="new/b/images")').stdout


def test_copies_of_a_file_stay_on_one_side():
    for file in list(pets().rglob("*.png")):
        shutil.copy(file, file.with_stem(f"{file.stem} copy"))
    data = Folder(Path("pets")).load()
    assert not {image.tobytes() for image in data.train.images} & {
        image.tobytes() for image in data.test.images
    }


def test_splits_under_other_names_are_not_passed_over():
    pets("x/trainA"), pets("x/heldout")
    with pytest.raises(InputError, match="look like splits"):
        Folder(Path("x")).load()
    np.savez("d.npz", x_train=PIXELS, y_train=LABELS, testimages=PIXELS)
    with pytest.raises(InputError, match="has testimages"):
        Npz(Path("d.npz")).load()
