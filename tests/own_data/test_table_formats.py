"""Formats of tables, the types of their columns, and labels that are no classes."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import write

import dataeff_core as dataeff
from dataeff_core import InputError, as_data, fit
from dataeff_own_data import Table

PARCELS = pd.DataFrame(
    {
        "weight": [1.125 + n * 7 % 16 if n != 3 else None for n in range(16)],
        "sent": pd.date_range("2025-01-01", periods=16),
        "paid": [n % 3 == 0 for n in range(16)],
        "label": [n % 2 if n < 12 else None for n in range(16)],
    }
)


def write_workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Parcels"]}).to_excel(book, sheet_name="Notes", index=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Parcels of January"


WRITERS = {
    "t.xlsx": write_workbook,
    "t.parquet": lambda frame, path: frame.set_index("sent").to_parquet(path),
    "t.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.json": lambda frame, path: frame.to_json(path, orient="records", date_format="iso", indent=1),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_what_the_csv_file_gives(name):
    PARCELS.to_csv("t.csv", index=False)
    WRITERS[name](PARCELS, name)
    clean, saved = Table(Path("t.csv")).load(), Table(Path(name)).load()
    assert (saved.fingerprint, saved.content_digest()) == (clean.fingerprint, clean.content_digest())
    assert saved.classes == ("0", "1")
    assert np.array_equal(clean.read_new(name).images, clean.read_new("t.csv").images)
    PARCELS.drop(columns="label").to_csv("bare.csv", index=False)
    assert Table(Path("bare.csv"), labels=(Path(name),)).load().fingerprint == clean.fingerprint


def test_a_label_that_is_merged_over_rows_is_that_of_each():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"x": [0.5, 1.5, 2.5, 3.5], "label": ["a", "", "b", ""]}).to_excel(book, index=False)
        book.sheets["Sheet1"].merge_cells("B2:B3")
    assert Table(Path("t.xlsx")).load().unlabelled_names.tolist() == [4]


def test_of_several_fitting_sheets_one_must_be_named():
    with pd.ExcelWriter("t.xlsx") as book:
        PARCELS.to_excel(book, sheet_name="2024", index=False)
        PARCELS[:14].to_excel(book, sheet_name="2025", index=False)
    with pytest.raises(InputError, match=r"'2024', '2025'.*sheet="):
        Table(Path("t.xlsx")).load()
    assert len(Table(Path("t.xlsx"), sheet="2025").load().unlabelled) == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("t.xlsx", "Cannot read .*xlsx"),
        ("t.parquet", "Cannot read .*parquet"),
        ("t.jsonl", "line 2 is not one record"),
        ("t.dat", r"as in table\(path="),
    ],
)
def test_a_file_that_cannot_be_read_is_no_unknown_dataset(name, message):
    with pytest.raises(InputError, match=message):
        dataeff.predict(write(name, '{"a": 1}\n{"a":'))


def test_a_title_is_passed_over_also_without_a_column_of_labels():
    write("t.csv", "Report, May\n\nlength;soil\n1,5;clay\n2,5;sand\n3;clay")
    assert sorted(Table(Path("t.csv"), label=None).load().unlabelled[:, 0]) == [1.5, 2.5, 3]
    write("t.csv", "text\nhello, it is late\nwell, so it is")
    assert len(Table(Path("t.csv"), label=None).load().unlabelled) == 2


def first_values(cells, **params):
    pd.DataFrame({"x": cells}).to_csv("t.csv", index=False)
    data = Table(Path("t.csv"), label=None, **params).load()
    return data.unlabelled[np.argsort(data.unlabelled_names), 0].tolist()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["21 kg", "3,5kg", "7", "500 g"], [21, 3.5, 7, 0.5]),
        (["-$350", "$1,200.50", "($20)", "$-3", "$1.5k"], [-350, 1200.5, -20, -3, 1500]),
        (["1.200,50 €", "−3 €", "12 345,5 €"], [1200.5, -3, 12345.5]),
        (["0:21:00", "1:02:03", "3:45", "1 day, 0:00:01"], [1260, 3723, 225, 86_401]),
        (["1h 30m", "45m", "2h"], [90, 45, 120]),
        (["9:30 AM", "12:15 PM", "12:00 am"], [34_200, 44_100, 0]),
        (["950", "1.2K", "3K", "2M"], [0.95, 1.2, 3, 2000]),
        (["1 night", "12 nights"], [1, 12]),
        (["1 year old", "12 years old"], [1, 12]),
        (["30 km/h", "5.5 km/h"], [30, 5.5]),
        (["-4 °C", "21.5°C"], [-4, 21.5]),
        (["12,34,567", "1'000", "10,500"], [1_234_567, 1000, 10_500]),
    ],
)
def test_quantities_are_numbers(cells, values):
    assert first_values(cells) == pytest.approx(values)


def test_two_currencies_are_not_taken_for_one():
    with pytest.raises(InputError, match="row 14: the column 'x' holds numbers, and '€5'"):
        first_values([*(f"${n}" for n in range(12)), "€5"])


@pytest.mark.parametrize(
    "text", ['a,b\n"10,500","1,3"\n500,"1,4"', "a;b\n10.500;x\n500;y", "a;b\n10,500;1.5\n500;2.5"]
)
def test_no_column_settles_the_decimal_mark_of_another(text):
    with pytest.raises(InputError, match=r"10.500 in the column 'a'.*decimal="):
        Table(Path(write("t.csv", text)), label=None).load()


def test_each_column_has_its_own_decimal_mark():
    data = Table(Path(write("t.csv", "a;b\n1,5;2.5\n1.000,5;1,000.5")), label=None).load()
    assert sorted(data.unlabelled.tolist()) == [[1.5, 2.5], [1000.5, 1000.5]]


@pytest.mark.parametrize(("trained", "new"), [([True, False], [1, 0]), ([1, 0], ["TRUE", "no"])])
def test_truth_values_match_in_any_form(trained, new):
    data = as_data(pd.DataFrame({"paid": trained}), ["yes", "no"])
    found = data.read_new(pd.DataFrame({"paid": new})).images
    assert np.array_equal(found, data.read_new(pd.DataFrame({"paid": trained})).images)


def test_each_column_is_shown_once_and_types_overrule_it(caplog):
    numbers = np.arange(24)
    frame = pd.DataFrame(
        {
            "UV index": numbers % 12,
            "store_id": numbers % 3,
            "ticket_no": 1000 + np.random.RandomState(0).permutation(3 * numbers),
            "code": [f"X-{n}" for n in numbers],
            "note": [f"please look at case {n}" for n in numbers],
            "closed_by": ["ann"] * 12 + [""] * 12,
            "label": [*"aabbaabbaabb", *[""] * 12],
        }
    )
    frame.to_csv("t.csv", index=False)
    for _ in range(2):
        data = Table(Path("t.csv")).load()
    assert dict(data.columns) == {"UV index": "number", "store_id": "category", "note": "text"}
    assert all(caplog.text.count(repr(name)) == 1 for name in frame.columns[:-1])
    types = {"ticket_no": "number", "uv index": "category", "note": "ignore"}
    expected = {"UV index": "category", "store_id": "category", "ticket_no": "number"}
    assert dict(Table(Path("t.csv"), types=types).load().columns) == expected
    assert dict(as_data(frame, "label", types=types).columns) == expected
    with pytest.raises(InputError, match="no column 'notes'"):
        Table(Path("t.csv"), types={"notes": "text"}).load()


def test_the_command_line_takes_types_and_a_loaded_table_can_go_to_workers(cli):
    PARCELS.to_csv("t.csv", index=False)
    done = cli("predict", "-d", 'table(path="t.csv", types={"sent": ignore, paid: number})', "-l", "columns")
    assert "number: 'paid', 'weight'" in done.stderr and len(done.stdout.splitlines()) == 5
    copy = pickle.loads(pickle.dumps(Table(Path("t.csv")).load()))
    assert copy.cells([2]) == [{"weight": "8.125", "sent": "2025-01-02", "paid": "False"}]


def test_wild_cells_and_columns_that_give_the_label_away_are_named(caplog):
    frame = pd.DataFrame({"x": np.arange(20) / 3, "code": np.arange(20) % 2, "label": list("ab" * 10)})
    frame.loc[5, "x"] = -9999
    frame.assign(case=np.arange(20) ** 2).to_csv("t.csv", index=False)
    cautions = Table(Path("t.csv")).load().cautions
    assert [caution.split("'")[1] for caution in cautions] == ["case", "code"]
    assert "row 7: -9999 in the column 'x'" in caplog.text


def classes_of(labels, **params):
    pd.DataFrame({"x": np.arange(len(labels)) / 3, "label": labels}).to_csv("t.csv", index=False)
    return set(Table(Path("t.csv"), **params).load().classes)


CODES = [f"{1 + n // 4}.{1 + n % 4}" for n in range(12)]


@pytest.mark.parametrize(
    "labels", [["North", "East", "North East"], CODES * 2, list(map(str, range(20))), ["C#", "C", "I/O"]]
)
def test_unusual_classes_are_classes(labels):
    assert classes_of(labels) == set(labels)


def test_a_list_of_one_class_is_that_class_and_an_empty_one_is_no_label():
    assert classes_of(["['oak']", '["elm"]', "[]", '["it\'s"]']) == {"oak", "elm", "it's"}
    rows = [{"x": n / 3, "label": label} for n, label in enumerate([["oak"], ["elm"], []])]
    write("t.jsonl", "\n".join(map(json.dumps, rows)))
    assert (
        Table(Path("t.jsonl")).load().classes
        == as_data(pd.DataFrame(rows), "label").classes
        == ("elm", "oak")
    )


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([*range(19, 31), 20], 'target="number"'),
        ([f"${n * 1.5}" for n in range(1, 8)], 'target="number"'),
        (["a#b", "b#a", "c"], 'give target="class".*target="tags", separator="#"'),
        (["tax; refund", "tax", "login"], 'target="tags", separator=";"'),
    ],
)
def test_labels_that_look_like_numbers_or_tags_need_a_target(labels, message):
    with pytest.raises(InputError, match=message):
        classes_of(labels)
    assert len(classes_of(labels, target="class")) == len(set(labels))


def test_a_pickled_model_lists_the_same_cells():
    PARCELS.to_csv("t.csv", index=False)
    for data in ("t.csv", as_data(pd.read_csv("t.csv"), "label")):
        model = fit(data, "nearest-mean")
        rows = pickle.loads(pickle.dumps(model)).rows()
        assert rows == model.rows() and "weight" in rows[0]


def test_answers_never_stand_beside_the_cells_of_a_table_that_was_sorted_since():
    PARCELS.to_csv("t.csv", index=False)
    model = fit("t.csv", "nearest-mean")
    PARCELS[:0:-1].to_csv("t.csv", index=False)
    with pytest.raises(InputError, match="has changed since it was read"):
        model.rows()


def test_labels_that_are_set_aside_are_no_input():
    PARCELS.to_csv("t.csv", index=False)
    for data in (Table(Path("t.csv"), label=None).load(), as_data(PARCELS)):
        assert {column.name for column in data.columns} == {"weight", "sent", "paid"}
