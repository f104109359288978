"""Tables, embeddings, and data that is already in memory."""

import os
from pathlib import Path

import made_up
import numpy as np
import pandas as pd
import pytest
import torch
from conftest import write
from PIL import Image

import dataeff_core as dataeff
from dataeff_core import InputError, as_data, check
from dataeff_own_data import Npz, Table
from dataeff_tables import Letter

ROWS = [
    [n + 1, 1000.5 + 37 * (n * 7 % 16) if n != 2 else "", ["clay", "lœss"][n % 3 > 0], "ab"[n % 2] * (n < 14)]
    for n in range(16)
]
HEADER = ["id", "mass", "soil", "label"]


def table(rows=ROWS, header=HEADER, above="", separator=",", end="\n", saved_as="utf-8", **params):
    lines = (separator.join(map(str, row)) for row in [header, *rows])
    Path("t.csv").write_bytes((above + end.join(lines) + end).encode(saved_as))
    return Table(Path("t.csv"), **params).load()


def with_mass(change):
    return [[row[0], row[1] and change(row[1]), *row[2:]] for row in ROWS]


def test_a_table_becomes_numbers_and_flags(caplog):
    data = table()
    assert "'id' (looks like an identifier)" in caplog.text and data.classes == ("a", "b")
    by_row = dict(zip(data.unlabelled_names.tolist(), data.unlabelled.tolist(), strict=True))
    assert by_row == {15: [1074.5, 0, 0, 1], 16: [1333.5, 0, 1, 0]}
    vectors = np.concatenate([data.train.images, data.test.images])
    seen = np.concatenate([data.train.images, data.unlabelled])
    assert vectors[vectors[:, 1] == 1, 0].tolist() == [np.median(seen[seen[:, 1] == 0, 0])]


@pytest.mark.parametrize(
    "form",
    [
        {"separator": "\t", "end": "\r\n", "saved_as": "utf-16", "encoding": "utf-16"},
        {"separator": ", ", "end": "\r", "saved_as": "utf-8-sig", "above": "Label,\n,,,\n"},
        {
            "separator": ";",
            "rows": with_mass(lambda m: f"{m:,}".translate({44: 46, 46: 44})),
            "above": "sep=;\n",
        },
        {"rows": with_mass(lambda m: f'"{m:,}"')},
        {"rows": [[cell or "NA" for cell in row] for row in ROWS]},
        {
            "rows": [[*row[::-1], ""] for row in ROWS[::-1]] + [[""] * 5],
            "header": ["Label ", "SOIL", "mass", "ID", ""],
        },
        {"rows": [[f"sample {row[0]}", *row[1:]] for row in ROWS], "header": ["name", *HEADER[1:]]},
        {"header": ["number", *HEADER[1:]]},
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(form):
    clean, saved = table(), table(**form)
    assert (saved.fingerprint, saved.content_digest()) == (clean.fingerprint, clean.content_digest())


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"label": "lable"}, "no column 'lable'.*Did you mean 'label'"),
        ({"ignore": ("weight",)}, "no column 'weight'"),
        ({"saved_as": "cp1252"}, 'encoding="cp1252"'),
        ({"rows": [*ROWS, [17, "about 5", "clay", "a"]], "above": "Title\n"}, "row 19.*'mass'.*'about 5'"),
        ({"rows": [*ROWS, [17, 1, 5, "clay", "a"]]}, "line 18"),
        ({"rows": [*ROWS, ["Total", 9999, "", ""]]}, "totals"),
        ({"rows": with_mass(lambda m: f"1,{int(m) % 1000:03}"), "separator": ";"}, "decimal="),
        ({"header": ["id", "mass", "Mass", "label"]}, "two columns"),
        ({"label": "mass"}, "regression"),
        ({"ignore": ("mass", "soil")}, "no column to learn from"),
        ({"rows": [[""]] * 1_000_001}, "no rows"),
        ({"rows": [[1]] * 1_000_001}, "rows; the limit is"),
        ({"header": [*HEADER, *range(5000)]}, "columns; the limit is"),
    ],
)
def test_what_is_wrong_with_a_table_is_named(form, message):
    with pytest.raises(InputError, match=message):
        table(**form)


def test_a_vast_file_is_refused_unread():
    os.truncate(write("t.csv", "label"), 10**10)
    with pytest.raises(InputError, match="bytes; the limit is"):
        Table(Path("t.csv")).load()


def test_new_rows_move_only_the_rows_at_the_cut():
    rows = [[n, n * 0.37, f"soil {n // 200}", "abc"[n % 3]] for n in range(204)]
    old, new = (set(table(part).test.images[:, 0]) for part in (rows[:200], rows))
    assert len(old) in (50, 51) and len(old - new) <= 4


def test_embeddings_are_vectors_and_only_some_learners_take_them(cli):
    x, y = 50 * np.eye(3)[np.arange(30) % 3] - np.random.RandomState(0).rand(30, 3), np.arange(30) % 3
    np.savez("e.npz", embeddings=x, labels=y, x_unlabelled=x[:4] + 1)
    data = Npz(Path("e.npz"), labels=(Path(write("l.csv", "item,label\n2,1")),)).load()
    assert data.unlabelled_names.tolist() == [1, 3, 4] and np.allclose(data.unlabelled, x[[0, 2, 3]] + 1)
    done = cli(
        "run", "-d", "npz(path='e.npz')", "-l", "raw", "-l", "cnn1", "-p", "cv-curve(sizes=6)", "-j", 1
    )
    assert "100.0" in done.stdout and "cnn1 takes only images, and the data is vectors" in done.stderr


def test_letter_is_cut_after_row_16000_and_a_short_file_is_refused():
    made_up.write_letters()
    data = Letter().load()
    assert data.train.images.shape == (16_000, 16) and data.test.images[0].tolist() == [0] * 15 + [8]
    assert data.classes[data.test.labels[0]] == "K"
    made_up.write_letters(19_999)
    with pytest.raises(InputError, match="truncated"):
        Letter().load()


def test_letter_is_as_described(real_data):
    assert Letter().describe() == Letter().load().info()
    assert check("letter")[-1].message.startswith("320 test rows")


PIXELS = np.random.RandomState(0).randint(256, size=(12, 3, 5, 6)).astype(np.uint8)
NUMBERS = np.arange(12) % 2
NAMES = ["cat", "dog"]


class Pairs(list):
    classes = NAMES


class Records(list):
    features = {"label": type("ClassLabel", (), {"names": NAMES})}  # noqa: RUF012


@pytest.mark.parametrize(
    "given",
    [
        lambda x, y: (x.transpose(0, 2, 3, 1), [NAMES[n] for n in y]),
        lambda x, y: (torch.tensor(x / 255), pd.Series(y).map(NAMES.__getitem__)),
        lambda x, y: (Pairs(torch.utils.data.TensorDataset(torch.tensor(x / 255).float(), torch.tensor(y))),),
        lambda x, y: (Pairs((Image.fromarray(i.transpose(1, 2, 0)), n) for i, n in zip(x, y, strict=True)),),
        lambda x, y: (
            Records(
                {"img": Image.fromarray(i.transpose(1, 2, 0)), "label": n} for i, n in zip(x, y, strict=True)
            ),
        ),
    ],
)
def test_every_container_gives_the_same_images(given):
    data = as_data(
        *given(PIXELS[:8], NUMBERS[:8]),
        test=(lambda t: t if len(t) == 2 else t[0])(given(PIXELS[8:], NUMBERS[8:])),
    )
    assert data.classes == ("cat", "dog") and not data.carved_test
    for split, part in ((data.train, slice(8)), (data.test, slice(8, None))):
        found = {image.tobytes(): label for image, label in zip(split.images, split.labels, strict=True)}
        assert found == {
            image.tobytes(): label for image, label in zip(PIXELS[part], NUMBERS[part], strict=True)
        }


def test_a_data_frame_is_read_like_its_file_and_runs_once():
    from_file = table()
    frame = pd.read_csv("t.csv")
    assert as_data(frame, "label").content_digest() == from_file.content_digest()
    work = {"learners": "logistic", "protocols": "cv-curve(sizes=all)", "jobs": 1, "quiet": True}
    first, again = (dataeff.run(datasets={"mine": as_data(frame, "label")}, **work) for _ in range(2))
    assert (first.trained, first.failed, again.trained) == (1, [], 0) and first.records[0]["n_test"] == 14


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PIXELS, NUMBERS[:5]), "one label for each of the 12"),
        ((PIXELS[:2], [["a"], ["a", "b"]]), "target=.tags"),
        (([PIXELS[0], PIXELS[1, :, :4]], [0, 1]), "different sizes"),
        ((pd.DataFrame({"kind": [1]}), "kin"), "Did you mean 'kind'"),
        (("scans",), "folder, table and npz"),
    ],
)
def test_what_is_wrong_with_data_in_memory_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        as_data(*arguments)
