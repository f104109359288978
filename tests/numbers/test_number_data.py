"""The datasets of numbers."""

from pathlib import Path

import made_up
import numpy as np
import pytest

import dataeff_core as dataeff
from dataeff_numbers import Abalone, Airfoil, Concrete, EmoBank, Wine
from dataeff_numbers.suites import SUITES

TABLES = [Concrete(), Wine(), Abalone(), Airfoil()]


@pytest.mark.parametrize("dataset", [*TABLES, EmoBank()], ids=repr)
def test_a_dataset_is_as_described_and_pinned_and_repeats_no_item(real_data, dataset):
    data = dataset.load()
    assert dataset.describe() == data.info()
    assert data.fingerprint in {task.fingerprint for task in SUITES["standard-numbers"].benchmark.tasks}
    items = [str(item) for split in data.splits().values() for item in split.items.tolist()]
    assert len(set(items)) == len(items)


def test_a_dataset_is_described_without_its_file():
    assert Concrete().describe().target == "number" and not Path("data").exists()


@pytest.mark.parametrize("dataset", TABLES, ids=repr)
def test_distinct_rows_keep_their_labels_and_a_third_is_for_testing(dataset):
    made_up.write_numbers()
    data = dataset.load()
    assert (len(data.train), len(data.test)) == (20, 10)
    assert all(np.array_equal(split.items[:, 0], 2 * split.labels) for split in (data.train, data.test))


def test_emobank_keeps_the_sentence_none_and_drops_a_copy_of_a_test_sentence():
    made_up.write_numbers()
    data = EmoBank().load()
    expected = {f"Line {n}.": n / 2 for n in range(0, 30, 3)} | {"None": 15}
    assert dict(zip(data.train.items, data.train.labels, strict=True)) == expected
    assert "Line 1." in data.test.items and len(data.validation) == 10


def test_a_table_that_is_cut_off_is_refused():
    made_up.write_numbers()
    file = Path("data/abalone/abalone.data")
    file.write_text(file.read_text()[:-9])
    with pytest.raises(dataeff.InputError, match=r"abalone\.data is truncated or damaged"):
        Abalone().load()
