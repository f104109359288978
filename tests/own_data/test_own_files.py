"""Tables, texts and label files as people and their tools save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import write
from PIL import Image
from test_own_data import put

import dataeff_core as dataeff
from dataeff_core import InputError, as_data
from dataeff_own_data import Folder, Table


def tree(row):
    return ("oak", "elm")[row % 2]


def point(row):
    return f"{row % 2 * 7 + row / 20},{row % 2 * 7 - row / 30:.2f}"


def save(name, *lines, encoding="utf-8"):
    Path(name).write_text("\n".join(lines) + "\n", encoding)
    return name


def predicted(dataset, on=None, learner="raw"):
    return {row["item"]: row["label"] for row in dataeff.predict(dataset, learner, on)}


@pytest.mark.parametrize("mark", ["NULL", "<NA>", "None", "#N/A"])
def test_a_mark_for_a_missing_value_is_no_label_unless_it_is_kept(mark, caplog):
    save("t.csv", "a,b,label", *(f"{point(n)},{tree(n) if n < 8 else mark}" for n in range(12)))
    assert predicted("t.csv") == {9: "oak", 10: "elm", 11: "oak", 12: "elm"} and "no_label=" in caplog.text
    assert mark in Table(Path("t.csv"), no_label=("",)).load().classes


def test_the_usual_marks_include_those_of_pandas():
    from pandas._libs.parsers import STR_NA_VALUES

    labels = ["a", "b", *STR_NA_VALUES, pd.NA, pd.NaT, None, np.nan]
    assert as_data(np.arange(len(labels))[:, None], labels).classes == ("a", "b")


def test_minus_one_is_a_class_until_no_label_says_otherwise(caplog):
    y = np.arange(30) % 2
    np.savez("m.npz", x=np.c_[7 * y, np.arange(30)], y=np.where(np.arange(30) < 12, y, -1))
    assert dataeff.fit("m.npz", "raw").classes == ("-1", "0", "1") and "no_label=[-1]" in caplog.text
    assert predicted("npz(path='m.npz', no_label=[-1])") == {n + 1: n % 2 for n in range(12, 30)}


@pytest.mark.parametrize(
    ("separator", "marks"),
    [("\t", '""'), (",", '""'), (",", ['"so he said', '5" nail']), ("\t", ['"a', 'b"'])],
)
def test_a_stray_quote_swallows_no_rows(separator, marks):
    notes = dict(zip((2, 8), marks, strict=True))
    rows = ([str(n / 7), notes.get(n, "fine"), tree(n) * (n < 12)] for n in range(14))
    with pytest.raises(InputError, match="line 4: a stray quote"):
        Table(Path(save("t.csv", *map(separator.join, [["a", "note", "label"], *rows])))).load()


@pytest.mark.parametrize("header", ['a,"length\n(cm)",label', '"length\n(cm)",a,label'])
def test_a_heading_may_hold_a_line_break(header):
    save("t.csv", header, *(f"{point(n)},{tree(n) * (n < 10)}" for n in range(12)))
    assert predicted("t.csv") == {11: "oak", 12: "elm"}


def test_a_class_may_be_spelled_like_its_column():
    kinds = ["ham"] * 5 + ["spam", "ham"] * 3 + [""]
    save(
        "t.csv", ",length,spam", *(f"{n},{n * n % 17 + 500 * (k == 'spam')},{k}" for n, k in enumerate(kinds))
    )
    assert predicted("table(path='t.csv', label=spam)") == {12: "ham"}


def test_thousands_in_labels_are_not_fractions():
    doses = ["1", "5.0", "1,000", "5,000"]
    save("t.csv", "x,label", *(f'{10 * (n // 3) + n / 10},"{doses[n // 3]}"' for n in range(12)), "31,")
    model = dataeff.fit("t.csv", "nearest-neighbour")
    assert set(model.classes) == {"1", "5", "1,000", "5,000"} and model.predict().tolist() == ["5,000"]


def test_new_rows_are_read_as_the_training_rows_were(caplog):
    save("t.csv", "price;label", *(f"{n},50;small\n1{n}.500,50;big" for n in range(1, 7)))
    assert predicted("t.csv", save("new.csv", "price;note", "12.500;x", "2,5;x")) == {1: "big", 2: "small"}
    assert predicted("t.csv", pd.DataFrame({"price": [12.5, 12500.0]})) == {1: "small", 2: "big"}
    save("t.csv", "rooms,label", *(f"{r},{'single' if r == '1' else 'family'}" for r in ["1", "2", "4+"] * 4))
    assert predicted("t.csv", save("new.csv", "rooms", "1.0", "2.0", "7"))[1] == "single"
    assert "1 of the new rows has a value of 'rooms' that training never had" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_list_need_not_have_the_encoding_of_its_table(encoding):
    save("t.csv", "x,label", "0.5,thé", "9.5,café", "1.5,", "8.5,", encoding="cp1252")
    save("l.csv", "item,label", "3,thé", "4,café", encoding=encoding)
    assert Table(Path("t.csv"), labels=(Path("l.csv"),), encoding="cp1252").load().classes == ("café", "thé")


@pytest.mark.parametrize("name", ["P{}", "{}"])
def test_a_column_that_fixes_the_label_gets_a_notice(name, caplog):
    random = np.random.RandomState(0)
    sick = random.rand(30) < 0.5
    rows = [
        f"{name.format(p)},{random.rand():.3f},{p % 15 + 20 * sick[p]},{sick[p]}"
        for p in range(30)
        for _ in "abc"
    ]
    Table(Path(save("t.csv", "patient,x,fever,label", *rows))).load()
    assert 'groups="patient"' in caplog.text and "column 'fever'" not in caplog.text


def test_an_id_column_names_the_rows_so_that_the_table_can_be_sorted():
    rows = [f"00{n},{point(n)},{tree(n) * (n < 4)}" for n in range(9)]
    save("t.csv", "key,a,b,label", *rows[::-1])
    save("l.csv", "key,label", "4,oak", "005,elm"), save("m.csv", "name,label", "4,oak")
    with pytest.raises(InputError, match="set id="):
        predicted("table(path='t.csv', labels='m.csv')")
    assert predicted("table(path='t.csv', id=key, labels='l.csv')") == {
        "006": "oak",
        "007": "elm",
        "008": "oak",
    }
    with pytest.raises(InputError, match="2 rows have '000'"):
        Table(Path(save("t.csv", "key,a,b,label", *rows, rows[0])), id="key").load()


DAYS = pd.date_range("2023-12-20", periods=14, freq="3D")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M",
        "%Y-%m-%dT%H:%M:%SZ",
        "%d-%b-%y",
        "%B %d, %Y",
        None,
    ],
)
def test_dates_become_days(form):
    frame = pd.DataFrame(
        {"day": DAYS if form is None else DAYS.strftime(form), "label": ["a", "b"] + [None] * 12}
    )
    frame.to_csv("t.csv", index=False)
    for data in (as_data(frame, "label"), Table(Path("t.csv")).load()):
        assert sorted(data.unlabelled[:, 0]) == list(range(19717, 19717 + 36, 3))


def test_dates_that_can_be_read_in_two_ways_are_not_guessed():
    save("t.csv", "day,x,label", *(f"0{n % 9 + 1}/0{n // 9 + 1}/2024,{n % 3},{tree(n)}" for n in range(14)))
    with pytest.raises(InputError, match="dayfirst=True"):
        Table(Path("t.csv")).load()
    data = Table(Path("t.csv"), dayfirst=True).load()
    assert data.read_new(pd.DataFrame({"day": ["02/01/1970"], "x": [0]})).images.tolist() == [[1, 0]]


TEXTS = [
    "my card, again,\nwas declined",
    "=SUM(A1) 🙂 card lost",
    "请退还我的钱。谢谢",
    'the "app" crashes',
    "",
    "-",
    "NA",
]


@pytest.mark.parametrize("text", [(), "body"])
def test_texts_come_through_a_file_unchanged(text):
    pd.DataFrame({"body": TEXTS[::-1], "label": [*"ab", "", "", "", "", ""]}).to_csv("t.csv", index=False)
    data = Table(Path("t.csv"), text=text).load()
    found = dict(zip(data.unlabelled_names.tolist(), data.unlabelled, strict=True))
    assert data.inputs == "texts" and found == {n + 1: TEXTS[::-1][n] for n in range(2, 7)}
    pd.DataFrame({"body": TEXTS}).to_csv("new.csv", index=False)
    assert data.read_new(Path("new.csv")).images.tolist() == TEXTS
    assert sorted(as_data(pd.Series(TEXTS), [0, 1] + [None] * 5).unlabelled) == sorted(TEXTS[2:])


def test_free_text_beside_other_columns_is_kept_and_a_long_text_refused():
    rows = (f"{n % 5},please look at case {n} today,{tree(n)}" for n in range(30))
    assert Table(Path(save("t.csv", "rank,body,label", *rows))).load().inputs == "rows"
    rows = (f"mail,please look at case {n} today" for n in range(30))
    assert Table(Path(save("t.csv", "source,body", *rows)), label=None).load().inputs == "texts"
    with pytest.raises(InputError, match=r"item 2: .* the limit is 100,000"):
        as_data(["short", "x" * 100_001], [0, 1])


def leaves(*rows, **params):
    for n in range(10):
        put(f"leaves/leaf {n}.png", (np.random.RandomState(n).rand(8, 8) * 100 + 140 * (n % 2)).astype("u1"))
    labels = (Path(save("l.csv", *rows)), *params.pop("more", ()))
    data = Folder(Path("leaves"), 8, labels=labels, **params).load()
    numbers = np.r_[data.train.labels, data.test.labels]
    return {int(name[5]): data.classes[n] for name, n in zip(data.labelled_names, numbers, strict=True)}


EIGHT = {n: tree(n) for n in range(8)}
LINES = ["file,label", *(f"leaf {n}.png,{tree(n)}" for n in range(8))]


@pytest.mark.parametrize(
    "form",
    [
        "/data/upload/1/5c0ffee{0}-leaf%20{0}.png",
        "/data/upload/12/0abcdef{0}-leaf_{0}.png",
        "/data/local-files/?d=work/leaves/leaf%20{0}.png",
        "https://example.org/leaves/leaf%20{0}.png?signature=x",
    ],
)
def test_label_studio_exports_are_read(form):
    rows = (f"{form.format(n)},{tree(n)}" for n in range(8))
    assert leaves("image,choice", *rows, file="image", label="choice") == EIGHT


def test_label_studio_choices_are_one_class_or_refused():
    assert leaves(*LINES, 'leaf 8.png,"{""choices"": [""oak""]}"')[8] == "oak"
    with pytest.raises(InputError, match=r"row 10: .*target=.tags"):
        leaves(*LINES, 'leaf 8.png,"{""choices"": [""oak"", ""ash""]}"')


def test_roboflow_exports_are_read():
    rows = ["filename, elm, oak, Unlabeled", *(f"leaf {n}.png, {n % 2}, {1 - n % 2}, 0" for n in range(8))]
    assert leaves(*rows, "leaf 8.png, 0, 0, 1", "leaf 9.png, 0, 0, 0", file="filename") == EIGHT
    with pytest.raises(InputError, match=r"row 10: .*elm.*oak.*several classes"):
        leaves(*rows, "leaf 8.png, 1, 1, 0", file="filename")


def test_labels_of_absent_images_are_counted_and_can_be_skipped():
    rows = [*LINES, *(f"leaf {n}.png,oak" for n in (10, 11, 12))]
    with pytest.raises(InputError, match=r"3 of its 11 rows.*skip_missing=True"):
        leaves(*rows)
    assert leaves(*rows, skip_missing=True) == EIGHT


def test_a_later_file_corrects_an_earlier_one_and_one_file_must_agree(caplog):
    write("lists/round10.csv", "file,label\nleaf 0.png,elm")
    write("lists/round2.csv", "file,label\nleaf 0.png,ash\nleaf 1.png,ash")
    write("lists/a-review.csv", "item,label,guess\nleaf 1.png,oak,oak")
    write("lists/predictions.csv", "item,label,confidence\nleaf 9.png,oak,0.5")
    assert leaves(*LINES, more=[Path("lists")]) == EIGHT | {0: "elm", 1: "oak"}
    assert "row 2 turns 'ash' into 'elm'" in caplog.text
    with pytest.raises(InputError, match=r"row 2 gives .* and row 10"):
        leaves(*LINES, "leaf 0.png,elm")


@pytest.mark.parametrize("prefix", ["", "unlabelled/"])
def test_a_listed_image_may_move_into_its_class_folder(prefix):
    for n, name in enumerate(
        ["oak/0", "elm/1", "oak/2", "elm/3", "unlabelled/u0", "elm/u1", "unlabelled/u2"]
    ):
        put(f"x/{name}.png", np.full((4, 4), n + 140 * (n % 2), np.uint8))
    save("l.csv", "item,label", f"{prefix}u0.png,oak", f"{prefix}u1.png,elm")
    assert predicted("folder(path=x, labels='l.csv')") == {"unlabelled/u2.png": "oak"}


def test_a_white_is_zero_tiff_is_inverted_at_any_depth():
    ramp = np.arange(16).reshape(4, 4) * 17
    put("x/plain.tif", (257 * ramp).astype(np.uint16))
    Image.fromarray((65535 - 257 * ramp).astype(np.uint16)).save("x/white.tif", tiffinfo={262: 0})
    put("x/other.png", ramp.T.astype(np.uint8))
    data = Folder(Path("x"), 4).load()
    found = dict(zip(data.unlabelled_names, data.unlabelled[:, 0].tolist(), strict=True))
    assert found["white.tif"] == found["plain.tif"] == ramp.tolist()


def test_a_class_that_looks_misspelt_gets_a_notice(caplog):
    common = ["Residential", "forest", "grade 1", "type A", "male"]
    labels = [*common * 4, "Residental", "froest", "grade 2", "type B", "female"]
    as_data(np.arange(25)[:, None], labels)
    assert sorted(text.split("'")[1] for text in caplog.messages if "misspelling" in text) == [
        "Residental",
        "froest",
    ]


@pytest.mark.parametrize("cast", [int, bool, str])
def test_predictions_have_the_type_of_the_labels_and_the_index_of_the_frame(cast):
    y = pd.Series([cast(n % 2) for n in range(12)], index=range(100, 0, -9), dtype=object)
    frame = pd.DataFrame({"x": np.arange(12) % 2 + np.arange(12) / 50, "y": y.where(np.arange(12) < 8)})
    data = as_data(frame, "y")
    model = dataeff.fit(data, "raw")
    assert (model.predict(frame) == y).all() and model.classes == ("0", "1")
    assert model.rows().to_frame()["label"].to_dict() == y[8:].to_dict()
    assert all(frame.loc[row["index"], "x"] == row["x"] for row in dataeff.suggest(data, "raw", n=3))
