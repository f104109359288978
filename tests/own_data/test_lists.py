"""A label stays on its item, whatever happens to the table between the list and its use."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import write
from hypothesis import given, settings, strategies

import dataeff_core as dataeff
from dataeff_core import InputError
from dataeff_own_data import Npz, Table

FIRST_RELEASE = Path(__file__).with_name("lists_0_1")
"""A table, and the lists that the first release wrote for it."""


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def labels_by_row(*lists, path="t.csv", **params):
    """Each labelled row's place in the table, with its label."""
    data = Table(Path(path), labels=tuple(map(Path, lists)), **params).load()
    numbers = np.concatenate([split.labels for split in data.splits().values()])
    names = data.labelled_names.tolist()
    return {
        name if params.get("id") else name - 1: data.classes[n]
        for name, n in zip(names, numbers, strict=True)
    }


def cases(count=30):
    """No column alone tells the rows apart."""
    rows = [
        {
            "note": ["=SUM(A1) is odd", 'a "long",\nlate reply', "café is closed"][n % 3],
            "price": f"{n // 3 % 2 / 7 - 0.1:.15f}",
            "day": f"2025-01-{n // 6 + 11}",
            "paid": str(n % 2 == 0),
            "label": "",
        }
        for n in range(count)
    ]
    return pd.DataFrame(rows)


def filled_list(table, n=10):
    """Write the table, and a list in which each row has a label of its own."""
    table.to_csv("t.csv", index=False)
    dataeff.suggest("t.csv", "nearest-neighbour", "random", n, out="l.csv")
    listed = read("l.csv")
    listed["label"] = [f"class {int(item) - 1}" for item in listed["item"]]
    listed.to_csv("l.csv", index=False)
    return listed


@pytest.mark.slow
def test_shuffling_deleting_and_inserting_rows_moves_no_label():
    table = cases(60)
    listed = {int(item) - 1 for item in filled_list(table[:30])["item"]}

    @settings(max_examples=25)
    @given(strategies.permutations(range(60)), strategies.integers(30, 60))
    def check(order, count):
        kept = order[:count]
        table.iloc[kept].to_csv("t.csv", index=False)
        expected = {place: f"class {row}" for place, row in enumerate(kept) if row in listed}
        if len(expected) < len(listed):
            with pytest.raises(InputError, match=f"In all, {len(listed) - len(expected)} of its 10 rows"):
                labels_by_row("l.csv")
        assert labels_by_row("l.csv", skip_missing=True) == expected

    check()


def test_a_list_that_a_spreadsheet_saved_in_its_own_way_still_finds_its_rows():
    listed = filled_list(cases())
    cases()[::-1].to_csv("t.csv", index=False)
    expected = {30 - int(item): label for item, label in zip(listed["item"], listed["label"], strict=True)}
    listed["note"] = listed["note"].str.lstrip("'").str.replace("\n", "\r\n")
    listed["paid"] = listed["paid"].str.upper()
    days, prices = pd.to_datetime(listed["day"]), listed["price"].astype(float)
    listed.assign(day=days, price=prices, note=listed["note"].str.replace("=", "'=")).to_excel(
        "l.xlsx", index=False
    )
    german = listed.assign(
        day=days.dt.strftime("%d.%m.%y"), price=[f"{p:.9g}".replace(".", ",") for p in prices]
    )
    german[::-1].to_csv("l.csv", sep=";", index=False)
    assert labels_by_row("l.csv") == labels_by_row("l.xlsx") == expected


def test_a_changed_row_is_named_unless_an_id_vouches_for_it():
    table = cases().assign(key=[f"k{n}" for n in range(30)])
    table.to_csv("t.csv", index=False)
    write("l.csv", "item,label,key,day\nk3,a,k3,2025-01-11\nk4,b,k4,2025-01-11")
    write("m.csv", "item,label,key,day\n4,a,k3,2025-01-11\n5,b,k4,2025-01-11")
    table.assign(day="2025-01-30").to_csv("t.csv", index=False)
    with pytest.raises(
        InputError, match=r"row 2: '4' \(k3, 2025-01-11\) is not in the dataset, or has changed"
    ):
        labels_by_row("m.csv")
    assert labels_by_row("l.csv", id="key") == labels_by_row("m.csv", id="key") == {"k3": "a", "k4": "b"}


def test_a_column_that_numbers_the_rows_anew_does_not_hide_them():
    listed = filled_list(cases().reset_index(names="no"))
    gone = min(set(range(30)) - {int(item) - 1 for item in listed["item"]})
    kept = [row for row in range(30) if row != gone]
    cases().iloc[kept].reset_index(drop=True).reset_index(names="no").to_csv("t.csv", index=False)
    found = labels_by_row("l.csv")
    assert len(found) == 10 and all(label == f"class {kept[place]}" for place, label in found.items())


def test_of_equal_rows_each_listed_one_gets_its_label_and_no_other_is_lost():
    write("t.csv", "soil,label\nsand,x\nclay,x\nclay,\nclay,\nsand,")
    write("l.csv", "item,label,chosen_by,soil\n1,y,random,clay\n2,z,random,clay")
    assert labels_by_row("l.csv") == {0: "x", 1: "x", 2: "y", 3: "z"}


def test_a_review_applies_only_what_the_user_changed():
    table = pd.DataFrame({"x": [n % 2 * 9 + n / 10 for n in range(12)], "label": list("abbbababaaab")})
    table.to_csv("t.csv", index=False)
    dataeff.review("t.csv", "nearest-neighbour", n=12, out="r.csv")
    listed = read("r.csv")
    listed.loc[listed["item"] == "10", "label"] = "b"
    listed.to_csv("r.csv", index=False)
    table.loc[2, "label"] = "a"
    table.to_csv("t.csv", index=False)
    assert labels_by_row("r.csv") == dict(enumerate("ab" * 6))


def test_a_users_own_file_counts_as_a_random_sample_and_may_name_rows_by_their_cells():
    write("t.csv", "text\nthe red one\nthe blue one\nthe green one")
    for text in ("item,label\n1,warm\n2,cold", "text,label\nthe blue one,cold\nthe red one,warm"):
        assert labels_by_row(write("l.csv", text)) == {0: "warm", 1: "cold"}
        assert not Table(Path("t.csv"), labels=(Path("l.csv"),)).load().chosen.any()


def test_the_rows_of_an_npz_are_found_by_their_digests():
    x = np.random.RandomState(0).randn(8, 2)
    np.savez("e.npz", x=x)
    dataeff.suggest("e.npz", "raw", "random", 3, out="l.csv")
    listed = read("l.csv")
    listed.assign(label=listed["item"]).to_csv("l.csv", index=False)
    np.savez("e.npz", x=x[::-1])
    data = Npz(Path("e.npz"), labels=(Path("l.csv"),)).load()
    assert np.allclose(data.train.items, [x[int(data.classes[n]) - 1] for n in data.train.labels])


def test_lists_of_the_first_release_keep_working():
    shutil.copytree(FIRST_RELEASE, "lists")
    table = read(shutil.move("lists/table.csv", "t.csv"))
    truth = {row: ("billing", "login")[row % 2] for row in range(18)}
    for name in ("lists/suggest.csv", "lists/review.csv"):
        listed = read(name)
        listed.assign(label=[truth[int(item) - 1] for item in listed["item"]]).to_csv(name, index=False)
    labelled = {*range(10), *(int(item) - 1 for item in read("lists/suggest.csv")["item"])}
    assert labels_by_row("lists", text="text") == {row: truth[row] for row in labelled}
    table[::-1].to_csv("t.csv", index=False)
    assert labels_by_row("lists", text="text") == {17 - row: truth[row] for row in labelled}


def test_an_untouched_review_of_the_first_release_does_not_undo_a_correction():
    shutil.copy(FIRST_RELEASE / "review.csv", "r.csv")
    os.utime("r.csv", (0, 0))
    table = read(FIRST_RELEASE / "table.csv")
    table.loc[4, "label"] = "billing"
    table.to_csv("t.csv", index=False)
    with pytest.raises(InputError, match="a newer file gives it 'billing'"):
        labels_by_row("r.csv", text="text")
