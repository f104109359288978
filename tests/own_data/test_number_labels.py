"""Labels that are numbers: in tables, label files, folders, arrays and lists."""

import shlex
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest
from conftest import write
from PIL import Image

from dataeff_core import InputError, as_data
from dataeff_core.catalog import Catalog
from dataeff_own_data import Folder, Npz, Table

ITEMS = np.random.default_rng(0).normal(size=(40, 3))


def labels_by_item(data):
    labels = np.concatenate([split.labels for split in data.splits().values()])
    assert labels.dtype == np.float64
    return dict(zip(data.labelled_names.tolist(), labels.tolist(), strict=True))


def table_of(cells, sep=",", **parameters):
    frame = pd.DataFrame({"size": [f"s{'ab'[n % 2]}" for n in range(len(cells))], "label": cells})
    frame.insert(0, "x", [n * 7 % 31 * 10 for n in range(len(cells))])
    frame.to_csv("t.csv", index=False, sep=sep)
    return Table(Path("t.csv"), target="number", **parameters).load()


@pytest.mark.parametrize(
    ("cells", "sep", "numbers"),
    [
        (["1.50", "0", "-2", "'-3.5", "1e-3"], ",", [1.5, 0, -2, -3.5, 0.001]),
        (["1,5", "1.000,25", "2,125"], ";", [1.5, 1000.25, 2.125]),
        (["21 kg", "3 kg", "700 g", "0"], ",", [21, 3, 0.7, 0]),
        (["21 kg", "3 kg", "4"], ",", [21, 3, 4]),
        (["1.8 m", "1.65 m", "2"], ",", [1.8, 1.65, 2]),
        (["950K", "1.2M", "2M"], ",", [950e3, 1.2e6, 2e6]),
        (["$1,350", "-$350", "($20)", "$1.2K"], ",", [1350, -350, -20, 1200]),
        (["12%", "0.5 %", "7"], ",", [12, 0.5, 7]),
        (["0:21:00", "1:00:30"], ",", [1260, 3630]),
        (["1.2K", "800", "2M"], ",", [1200, 800, 2e6]),
    ],
)
def test_labels_are_read_as_columns_of_numbers_are(cells, sep, numbers):
    data = table_of([*cells, "", "NA", "#DIV/0!"], sep)
    assert labels_by_item(data) == dict(enumerate(numbers, 1))
    assert len(data.unlabelled) == 3 and data.target == "number"


@pytest.mark.parametrize(
    ("cells", "sep", "message"),
    [
        (["1", "2", "broken"], ",", "row 4: the label 'broken' is not a number"),
        (["1", "2", "3", "4", "2 million"], ",", "row 6: the label '2 million'"),
        (["1", "inf"], ",", "row 3"),
        (["$1", "$2", "€3"], ",", r"row 4: .* are in \$"),
        (["12%", "30%", "0.15"], ",", "row 4: .*two ways"),
        (["21 kg", "700 g", "4"], ",", "row 4: .*several units"),
        (["1.8M", "2.1M", "950000"], ",", "row 4: .*the others are in M"),
        (["1,250", "2,500"], ";", "two ways. Add decimal="),
        (["3", "3.0"], ",", "two or more different labels"),
    ],
)
def test_a_label_that_is_no_clear_number_is_named(cells, sep, message):
    with pytest.raises(InputError, match=message):
        table_of(cells, sep)


def test_decimal_commas_in_another_column_make_the_point_of_the_labels_doubtful():
    write("t.csv", "x;label\n1,5;1.250\n2,5;2.500")
    with pytest.raises(InputError, match="two ways"):
        Table(Path("t.csv"), target="number").load()
    assert labels_by_item(Table(Path("t.csv"), target="number", decimal=",").load()) == {1: 1250, 2: 2500}


def test_a_code_for_no_label_is_named_and_can_be_dropped(caplog):
    cells = [*range(20, 35), -9999, "unknown"]
    table_of(cells[:-1])
    assert "no_label=[-9999]" in caplog.text
    assert len(table_of([*cells, "NA"], no_label=(-9999, "unknown")).unlabelled) == 3
    table_of([*range(20, 40), *[-999] * 8])
    assert "like 7 more. If it means no label, give no_label=[-999]" in caplog.text


def test_a_unit_is_named_as_it_is_written(caplog):
    table_of(["30 MPa", "41 MPa"])
    assert "are in MPa." in caplog.text


STRENGTH = "Compressive strength(MPa, megapascals)"


def write_mixes(name="mixes.csv"):
    strengths = [round(30 + 7.3 * ITEMS[n].sum(), 2) if n < 12 else None for n in range(40)]
    frame = pd.DataFrame(ITEMS.round(2), columns=["Cement", "Water", "Age"])
    frame[f"{STRENGTH} "] = strengths
    if name.endswith("xlsx"):
        frame.to_excel(name, index=False)
    else:
        frame.to_csv(name, index=False, sep=";", decimal=",")
    return dict(enumerate(strengths[:12], 1))


@pytest.mark.parametrize("name", ["mixes.csv", "mixes.xlsx"])
@pytest.mark.parametrize("label", ["label", "strength", STRENGTH.lower()])
def test_the_column_of_labels_is_found_by_its_gaps_or_a_part_of_its_name(name, label):
    strengths = write_mixes(name)
    data = Table(Path(name), label=label, target="number").load()
    assert labels_by_item(data) == strengths
    assert data.classes == (STRENGTH,) and data.unlabelled.shape == (28, 3)
    assert list(data.cells([1])[0]) == ["Cement", "Water", "Age"]


def test_without_a_target_the_message_has_a_dataset_that_works():
    strengths = write_mixes()
    with pytest.raises(InputError, match='target="number"') as error:
        Table(Path("mixes.csv")).load()
    flag, entry = shlex.split(str(error.value).splitlines()[-1])
    [choice] = Catalog().choose("dataset", entry)
    assert flag == "-d" and labels_by_item(choice.instance.load()) == strengths


def test_a_column_with_gaps_is_taken_for_labels_only_if_the_label_files_bear_that_out():
    strengths = write_mixes()
    write("list.csv", "item,label,guess,chosen_by\n20,0,31.5,random")
    assert labels_by_item(Table(Path("mixes.csv"), target="number", labels=(Path("list.csv"),)).load()) == {
        **strengths,
        20: 0,
    }
    write("checked.csv", "item,label,low,high,unfamiliar,checked\n20,7,1,9,False,x")
    assert (
        labels_by_item(Table(Path("mixes.csv"), target="number", labels=(Path("checked.csv"),)).load())[20]
        == 7
    )
    write("own.csv", "item,label\n20,4\n21,5")
    with pytest.raises(InputError, match="label=None"):
        Table(Path("mixes.csv"), target="number", labels=(Path("own.csv"),)).load()


def with_lists(*texts, cells=("1.5", "-2.25", "1234", "2.125", "", ""), **parameters):
    paths = [Path(write(f"list{n}.csv", text)) for n, text in enumerate(texts)]
    return labels_by_item(table_of(list(cells), labels=tuple(paths), **parameters))


@pytest.mark.parametrize(
    "review",
    [
        "item,label,guess,label_before\n1,1.50,9,1.5\n2,'-2.25,9,-2.25\n4,2.125,9,2.125\n3,7,9,1234.0",
        "item;label;guess;label_before\n1;1,50;9;1,5\n2;-2,25;9;-2,25\n4;2,125;9;2,125\n3;7;9;1234",
    ],
)
def test_a_review_changes_only_what_was_changed_however_it_is_saved(review):
    corrected = "item,label\n1,10\n2,20\n4,40"
    assert with_lists(corrected, review) == {1: 10, 2: 20, 3: 7, 4: 40}


def test_the_numbers_that_dataeff_wrote_settle_the_mark_of_those_that_were_typed():
    assert with_lists("item;label;guess;chosen_by\n5;1,234;3,25;random")[5] == 1.234
    assert with_lists("item;label;guess;label_before\n3;1,234;3,25;1234")[3] == 1.234
    with pytest.raises(InputError, match="two ways"):
        with_lists("item;label;guess;chosen_by\n5;1,234;;random")


def test_a_list_has_points_and_no_units_whatever_the_table_has():
    review = "item,label,guess,label_before\n1,2.125,3,2.125\n2,4.5,3,3.0\n3,500 g,3,1.0"
    labels = with_lists(review, cells=("2,125 kg", "3 kg", "1 kg"), decimal=",")
    assert labels == {1: 2.125, 2: 4.5, 3: 0.5}


@pytest.mark.parametrize("decimal", [",", None])
def test_a_guess_that_is_copied_beside_decimal_commas_never_becomes_thousands(decimal):
    def typed(*cells):
        rows = "".join(f'\n{item},"{cell}",1.918,random' for item, cell in enumerate(cells, 3))
        labels = with_lists(
            f"item,label,guess,chosen_by{rows}", cells=("1,5", "2,25", "", ""), decimal=decimal
        )
        return [labels[item] for item in range(3, 3 + len(cells))]

    for cells in (["1.918"], ["1.918", "2,5"], ["1,918", "2.5"]):
        with pytest.raises(InputError, match=r"row 2: .* two ways. Write 1[.,]9180 or 1918"):
            typed(*cells)
    assert typed("1.9180") == [1.918] and typed("1918") == [1918] and typed("1,918", "2,5") == [1.918, 2.5]


def test_decimal_commas_in_the_table_make_a_comma_in_a_list_doubtful():
    write("t.csv", "x;label\n1,5;3\n2,5;4\n3,5;")
    table = Table(Path("t.csv"), target="number", labels=(Path(write("l.csv", 'item,label\n3,"14,852"')),))
    with pytest.raises(InputError, match="two ways"):
        table.load()
    assert labels_by_item(attrs.evolve(table, decimal=",").load())[3] == 14.852


def test_a_number_in_full_is_not_taken_for_thousands_of_an_earlier_label():
    assert with_lists("item,label\n3,950", cells=("1084K", "870K", ""))[3] == 950
    with pytest.raises(InputError, match="the others are in K"):
        with_lists("item,label\n3,950000", cells=("1084K", "870K", ""))


PREDICTIONS = "item,label,low,high,unfamiliar,novelty{}\n5,3.5,1,5,False,0.5{}\n6,4.5,1,5,False,0.5{}"


def test_only_checked_predictions_become_labels():
    with pytest.raises(InputError, match=r"holds predictions.*'checked'"):
        with_lists(PREDICTIONS.format("", "", ""))
    with pytest.raises(InputError, match="row 3: the column 'Checked' holds 'maybe'"):
        with_lists(PREDICTIONS.format(",Checked", ",x", ",maybe"))
    assert set(with_lists(PREDICTIONS.format(",checked", ",", ","))) == {1, 2, 3, 4}
    write("lists/checked.csv", PREDICTIONS.format(",checked", ",", ",x"))
    write("lists/unchecked.csv", PREDICTIONS.format("", "", ""))
    data = table_of([1, 2, 3, 4, "", ""], labels=(Path("lists"),))
    assert labels_by_item(data) == {1: 1, 2: 2, 3: 3, 4: 4, 6: 4.5}
    assert data.labelled_names[data.chosen].tolist() == [6]


def test_a_typed_word_or_a_second_number_for_an_item_stops_the_command():
    with pytest.raises(InputError, match=r"list0.csv, row 3: the label 'soft'"):
        with_lists("item,label,guess,chosen_by\n5,1,,random\n6,soft,,random")
    with pytest.raises(InputError, match="Keep one"):
        with_lists("item,label\n5,1\n5,2")


def test_a_folder_gets_numbers_from_a_file():
    Path("photos/batch").mkdir(parents=True)
    for n in range(4):
        Image.new("L", (8, 8), 50 * n).save(f"photos/batch/{n}.png")
    write("ages.csv", "file;age\n0.png;0\n1.png;2,5\n2.png;-1")
    data = Folder(Path("photos"), labels=(Path("ages.csv"),), label="age", target="number").load()
    assert labels_by_item(data) == {"batch/0.png": 0, "batch/1.png": 2.5, "batch/2.png": -1}
    assert data.classes == ("age",)


def test_arrays_take_nan_for_no_label():
    y = np.where(np.arange(40) < 30, ITEMS.sum(1), np.nan)
    np.savez("d.npz", x=ITEMS, y=y)
    frame = pd.DataFrame(ITEMS).assign(total=y)
    for data in [
        Npz(Path("d.npz"), target="number").load(),
        as_data(ITEMS, y, target="number"),
        as_data(ITEMS, [*y[:30], *[None] * 10], target="number"),
        as_data(ITEMS, np.ma.masked_equal(np.nan_to_num(y, nan=-9), -9), target="number"),
        as_data(frame, "total", target="number"),
    ]:
        assert labels_by_item(data) == dict(enumerate(y[:30], 1))
        assert len(data.unlabelled) == 10 and len(data.test) in (7, 8)
    assert data.classes == ("total",)


def test_labels_with_the_items_index_in_another_order_are_refused():
    x, y = pd.DataFrame(ITEMS), pd.Series(ITEMS.sum(1)).sort_values()
    with pytest.raises(InputError, match="same index in different orders"):
        as_data(x, y, target="number")
    assert labels_by_item(as_data(x, y.loc[x.index], target="number")) == dict(enumerate(ITEMS.sum(1), 1))
    assert labels_by_item(as_data(x, y.set_axis(x.index), target="number")) == dict(enumerate(y, 1))


def test_whole_numbers_in_an_array_are_classes_only_if_they_may_number_them():
    random = np.random.default_rng(0)
    assert as_data(ITEMS, random.integers(0, 100, 40)).target == "class"
    for y in (random.integers(19, 60, 40), ITEMS.sum(1)):
        with pytest.raises(InputError, match='target="number"'):
            as_data(ITEMS, y)


def test_the_same_labels_as_classes_and_as_numbers_are_different_data():
    np.savez("d.npz", x=ITEMS, y=np.arange(40) % 3)
    assert Npz(Path("d.npz")).load().fingerprint != Npz(Path("d.npz"), target="number").load().fingerprint


def test_the_order_of_the_rows_changes_nothing():
    x, y = np.r_[ITEMS, ITEMS[:5]], np.arange(45) / 4  # copies with other labels
    order = np.random.default_rng(1).permutation(45)
    data = as_data(x, y, target="number")
    assert data.fingerprint == as_data(x[order], y[order], target="number").fingerprint
    assert not set(map(bytes, data.train.items)) & set(map(bytes, data.test.items))


def test_only_a_column_that_follows_the_label_gets_a_caution():
    y = ITEMS[:, 0] + ITEMS[:, 1] / 2
    frame = pd.DataFrame({"cause": ITEMS[:, 0], "psi": -np.exp(y), "kind": np.arange(40) % 3 + 0.5})
    [caution] = as_data(frame, y, target="number").cautions
    assert "'psi'" in caution


def test_a_table_without_any_label_loads():
    assert len(table_of(["", "", ""]).unlabelled) == 3


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"guesses": "size"}, "leave out guesses="),
        ({"classes": ("a", "b")}, "leave out classes="),
        ({"label": ("x", "label")}, "stands in one column"),
        ({"separator": ";"}, "joins an item's tags"),
    ],
)
def test_parameters_for_other_labels_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        table_of([1, 2, 3], **parameters)


def test_an_input_with_some_gaps_is_not_taken_for_the_labels():
    frame = pd.DataFrame(ITEMS.round(2), columns=["power", "weight", "price"])
    frame.loc[:7, "power"] = None
    frame.to_csv("cars.csv", index=False)
    with pytest.raises(InputError, match="has no column 'label'"):
        Table(Path("cars.csv"), target="number").load()
    frame.loc[30:, "price"] = None
    frame.to_csv("cars.csv", index=False)
    assert Table(Path("cars.csv"), target="number").load().classes == ("price",)


def test_an_input_with_gaps_is_not_taken_for_the_labels_beside_an_empty_last_column():
    frame = pd.DataFrame(ITEMS.round(2), columns=["power", "weight", "age"]).assign(price=None)
    frame.loc[:29, "power"] = None
    frame.to_csv("cars.csv", index=False)
    with pytest.raises(InputError, match="has no column 'label'"):
        Table(Path("cars.csv"), target="number").load()


def test_a_few_measurements_do_not_become_classes():
    write("t.csv", "x,label\n1.5,23.7\n2.5,41.2\n3.5,30\n4.5,")
    with pytest.raises(InputError, match='target="number"'):
        Table(Path("t.csv")).load()


def test_a_row_of_totals_is_no_label():
    write("t.csv", "text,label\nfix the door,2\npaint the wall,5\nTotal,7")
    with pytest.raises(InputError, match="row of totals"):
        Table(Path("t.csv"), target="number").load()


def test_decimal_also_settles_labels_that_a_program_gives_as_text():
    data = as_data(ITEMS[:3], ["1,250", "2,500", None], target="number", decimal=",")
    assert labels_by_item(data) == {1: 1.25, 2: 2.5}
