"""Image files and folders as people keep them."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import write
from PIL import Image, PngImagePlugin
from test_own_data import pets, put

from dataeff_core import InputError
from dataeff_own_data import Folder

RAMP = np.arange(64).reshape(8, 8)


def unlabelled(root="x", **params):
    """Each image by its name, from 0 to 1."""
    data = Folder(Path(root), 8, **params).load()
    images = data.unlabelled / (255 if data.unlabelled.dtype == np.uint8 else 1)
    return dict(zip(data.unlabelled_names.tolist(), images, strict=True))


def deep_colour_png(path, values):
    def chunk(kind, content):
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    parts = {
        b"IHDR": struct.pack(">IIBBBBB", 8, 8, 16, 2, 0, 0, 0),
        b"IDAT": zlib.compress(rows),
        b"IEND": b"",
    }
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in parts.items()))


@pytest.mark.parametrize(
    ("suffix", "stored"),
    [
        ("png", lambda v: v.astype(np.uint16)),
        ("png", lambda v: (32 * v).astype(np.uint16)),
        ("tif", lambda v: (v + 30_000).astype(np.uint16)),
        ("tif", lambda v: (v - 1000).astype(np.int32)),
        ("tif", lambda v: (v + 2**30).astype(np.int32)),
        ("tif", lambda v: (v / 4096).astype(np.float32)),
        ("tif", lambda v: (v * 1e4 - 7).astype(np.float32)),
    ],
)
def test_deep_images_share_one_scale(suffix, stored):
    put(f"x/dim.{suffix}", stored(RAMP))
    put(f"x/bright.{suffix}", stored(2 * RAMP))
    found = unlabelled()
    assert np.allclose(found[f"dim.{suffix}"], RAMP / 126, atol=1e-5)
    assert np.allclose(found[f"bright.{suffix}"], RAMP / 63, atol=1e-5)


def test_deep_colour_keeps_its_low_bytes():
    values = np.dstack([RAMP, 2 * RAMP, 10 * RAMP])
    deep_colour_png("x/a.png", values), deep_colour_png("x/b.png", values[::-1])
    assert np.allclose(unlabelled()["a.png"], values.transpose(2, 0, 1) / 630, atol=1e-5)


def test_a_hot_pixel_gets_a_notice_and_levels_mend_it(caplog):
    put("x/hot.png", np.where(RAMP == 9, 65535, RAMP).astype(np.uint16))
    for n in range(4):
        put(f"x/{n}.png", (RAMP + n).astype(np.uint16))
    unlabelled()
    assert "Set levels=" in caplog.text
    assert np.allclose(unlabelled(levels=(0, 100))["0.png"], RAMP / 100)


@pytest.mark.parametrize(("inks", "background"), [([255, 255], 0), ([0, 0], 255), ([0, 255], 128)])
def test_shapes_in_the_transparency_stay_visible(inks, background):
    masks = [n == RAMP % 3 for n in range(2)]
    for n, (ink, mask) in enumerate(zip(inks, masks, strict=True)):
        put(f"x/{n}.png", np.dstack([np.full((8, 8), ink), 255 * mask]).astype(np.uint8))
    for n, (ink, mask) in enumerate(zip(inks, masks, strict=True)):
        assert np.allclose(unlabelled()[f"{n}.png"], np.where(mask, ink, background) / 255)


@pytest.mark.parametrize("suffix", ["tif", "gif", "png"])
def test_a_stack_needs_a_page(suffix):
    pages = [Image.fromarray((RAMP * n + 5).astype(np.uint8)) for n in (1, 2, 3)]
    put(f"x/stack.{suffix}", pages[0], save_all=True, append_images=pages[1:])
    put("x/single.png", pages[0])
    for page in (None, 4):
        with pytest.raises(InputError, match=rf"stack.{suffix} has 3 pages.*page=1"):
            unlabelled(page=page)
    assert np.allclose(unlabelled(page=2)[f"stack.{suffix}"], (2 * RAMP + 5) / 255)


def test_metadata_never_stops_an_image():
    grey = (4 * RAMP).astype(np.uint8)
    comment = PngImagePlugin.PngInfo()
    comment.add_text("workflow", "x" * 3_000_000, zip=True)
    put("x/comment.png", grey, pnginfo=comment, icc_profile=bytes(2_000_000))
    put("x/garbage.jpg", grey, exif=b"Exif\0\0II*\0\xff\xff\xff\x7f", quality=100)
    turned_with_text_for_a_number = struct.pack(">HHHIHHHHI4sI", 2, 274, 3, 1, 6, 0, 282, 2, 3, b"72", 0)
    put(
        "x/odd.jpg",
        np.rot90(grey),
        exif=b"Exif\0\0MM\0*\0\0\0\x08" + turned_with_text_for_a_number,
        quality=100,
    )
    turns = [np.fliplr(grey), np.rot90(grey, 2), np.flipud(grey), grey.T, np.rot90(grey), grey[::-1, ::-1].T]
    for orientation, turned in enumerate([*turns, np.rot90(grey, 3)], 2):
        exif = Image.Exif()
        exif[274] = orientation
        put(f"x/{orientation}.png", turned, exif=exif), put(f"x/{orientation}.tif", turned, exif=exif)
    put("x/turned.png", grey.T)
    assert [name for name, found in unlabelled().items() if abs(found * 255 - grey).max() > 2] == [
        "turned.png"
    ]


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("training_set", "test_set"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("Train Data", "TestImages"),
    ],
)
def test_splits_are_found_under_their_usual_names(train, test):
    pets(f"x/{train}", 3), pets(f"x/{test}", 1)
    Path(f"x/{test}/dog").rename(f"x/{test}/Dog ")
    data = Folder(Path("x")).load()
    assert data.classes == ("chat tigré", "dog") and not data.carved_test
    assert len(data.train) == 8  # one of the nine is also a test image
    assert sorted(data.test.labels) == [0, 1, 1]


def test_twin_classes_are_named_but_letters_and_vehicles_are_classes():
    for n, name in enumerate(["a", "A", "train", "truck"]):
        put(f"x/{name}/1.png", (RAMP + n).astype(np.uint8))
    assert Folder(Path("x")).load().classes == ("A", "a", "train", "truck")
    put("x/Truck /1.png", RAMP.astype(np.uint8))
    with pytest.raises(InputError, match="'Truck ' and 'truck'"):
        Folder(Path("x")).load()


def labels_by_brightness(data):
    splits = data.splits().values()
    return {int(i.max()): data.classes[n] for s in splits for i, n in zip(s.images, s.labels, strict=True)}


def scans():
    for n in range(1, 7):
        put(f"x/{'left' if n < 4 else 'right'}/00{n}.png", np.full((4, 4), n, np.uint8))


@pytest.mark.parametrize(
    "form", ["{folder}/00{n}.png", "00{n}.PNG", "00{n}", "{n}", r"C:\me\x\{folder}\00{n}.png", "00{n}.jpg"]
)
def test_a_label_file_names_images_in_any_usual_way(form):
    scans()
    rows = [
        f"{form.format(folder='left' if n < 4 else 'right', n=n)};{'ab'[n % 2]};p{n // 2}"
        for n in (1, 2, 4, 5)
    ]
    write("x/labels.csv", "\n".join(["Image;Kind;Patient", *rows, "006.png;;p9"]))
    data = Folder(
        Path("x"), labels=(Path("labels.csv"),), file="image", label="kind", groups="patient"
    ).load()
    assert labels_by_brightness(data) == {1: "b", 2: "a", 4: "a", 5: "b"}
    assert sorted(data.unlabelled_names) == ["left/003.png", "right/006.png"]
    assert {*data.train.groups, *data.test.groups} == {"p0", "p1", "p2"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("001,a\n009,b", "row 3: '009' is not in the dataset"),
        ("right/001.png,a", "is not in the dataset"),
        ("004,a", "fits 2 images"),
        ("001,a\n001.png,b", "row 3.*target=.tags"),
        ("001,a\n002,b\n003,a|b", "target=.tags"),
        ("001,cat\n002,Cat", "'Cat' and 'cat'"),
    ],
)
def test_what_is_wrong_with_a_label_file_is_named(rows, message):
    scans(), put("x/left/004.png", RAMP.astype(np.uint8))
    with pytest.raises(InputError, match=message):
        Folder(Path("x"), labels=(Path(write("l.csv", f"file,label\n{rows}")),)).load()


def test_images_beside_the_classes_are_unlabelled_and_labelling_them_keeps_the_test_set():
    pets(count=40)
    for n in range(3):
        put(f"pets/{'Unlabeled/' if n else ''}new{n}.png", (RAMP + n).astype(np.uint8))
    before = Folder(Path("pets")).load()
    assert sorted(before.unlabelled_names) == ["Unlabeled/new1.png", "Unlabeled/new2.png", "new0.png"]
    write("more.csv", "item,label\nnew0.png,Dog\nUnlabeled/new1.png,dog\nUnlabeled/new2.png,")
    after = Folder(Path("pets"), labels=(Path("more.csv"),)).load()
    assert after.classes == before.classes and len(after.unlabelled) == 1
    old, new = ({image.tobytes() for image in data.test.images} for data in (before, after))
    assert len(old) == 30 and len(old - new) <= 2
