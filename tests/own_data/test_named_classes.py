"""What a user knows before the first label: the classes, and weak labels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import write
from test_own_data import put

from dataeff_core import InputError, as_data
from dataeff_core.catalog import Catalog


def load(text):
    return Catalog().choose("dataset", text)[0].instance.load()


def guessed(data):
    names = [data.classes[number] if number >= 0 else None for number in data.guesses]
    return dict(zip(data.unlabelled_names.tolist(), names, strict=True))


def test_classes_need_no_label_and_a_file_gives_their_descriptions():
    write("t.csv", "text\nmy card is lost\nwhere is my parcel\nplease reset it")
    write("c.csv", "Label;Description\nlogin;\nbilling;Cards, and  refunds")
    listed = load("table(path='t.csv', label=None, classes=[login, billing])")
    described = load("table(path='t.csv', label=None, classes='c.csv')")
    assert listed.classes == described.classes == ("billing", "login") and not listed.train
    assert (listed.descriptions, described.descriptions) == ({}, {"billing": "Cards, and refunds"})
    assert len(listed.unlabelled) == 3 and listed.fingerprint != described.fingerprint


def test_a_named_class_may_lack_labels_and_a_label_must_be_named():
    x, y = np.arange(6)[:, None], ["Oak", "Oak", "Oak", None, None, None]
    data = as_data(x, y, classes=["oak", "elm", "ash"])
    assert data.info().train_counts == (0, 0, 2) and data.classes == ("ash", "elm", "oak")
    with pytest.raises(InputError, match=r"Unknown class 'Oak'.*classes="):
        as_data(x, y, classes=["elm", "ash"])


def test_guesses_are_no_labels_and_no_features(caplog):
    frame = pd.DataFrame(
        {
            "x": [0.5, 1.5, 2.5, 3.5, 4.5],
            "label": ["a1", "b1", "", "", ""],
            "llm": ["b1", "", "B1", "no idea", ""],
        }
    )
    frame.to_csv("t.csv", index=False)
    for data in (load("table(path='t.csv', guesses=llm)"), as_data(frame, "label", guesses="llm")):
        assert guessed(data) == {3: "b1", 4: None, 5: None} and data.unlabelled.shape == (3, 1)
        assert dict(zip(data.train.items[:, 0], data.train.labels, strict=True)) == {0.5: 0, 1.5: 1}
    assert "'no idea'" in caplog.text


def test_a_file_gives_the_guesses_of_images_and_arrays():
    for n in range(3):
        put(f"x/{n}.png", np.full((4, 4), n, np.uint8))
    write("g.csv", "file,label\n0.png,cat\n2.png,dog")
    assert guessed(load("folder(path=x, guesses='g.csv')")) == {"0.png": "cat", "1.png": None, "2.png": "dog"}
    np.savez("e.npz", x=np.eye(3))
    before = load("npz(path='e.npz', classes=[cat, dog])")
    Path("g.csv").write_text("item,label\n2,dog")
    after = load("npz(path='e.npz', classes=[cat, dog], guesses='g.csv')")
    assert guessed(after) == {1: None, 2: "dog", 3: None} and after.fingerprint != before.fingerprint


@pytest.mark.parametrize("n_copies", [8, 20])
def test_copies_of_test_items_leave_the_training_set(n_copies):
    x, y = np.random.RandomState(0).randn(20, 3), np.arange(20) % 2
    data = as_data(x, y, test=(x[:n_copies], y[:n_copies]))
    assert not set(map(tuple, data.train.items)) & set(map(tuple, data.test.items))
    assert len(data.train) + len(data.test) == 20 and data.carved_test == (n_copies == 20)


@pytest.mark.parametrize(
    "text", ["login\n\nlost, or late \n", "Label\tDescription\nlogin\t\nlost, or late\t"]
)
def test_a_text_file_names_the_classes_with_or_without_a_heading(text):
    write("t.csv", "text\nmy card is lost\nwhere is my parcel\nplease reset it")
    Path("c.txt").write_text(text)
    assert load("table(path='t.csv', classes='c.txt')").classes == ("login", "lost, or late")
