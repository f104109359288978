"""The bundled tables, and the learners for them."""

from pathlib import Path

import made_up
import numpy as np
import pytest

from dataeff_core import InputError
from dataeff_tables import Adult, Car, Heart


@pytest.mark.parametrize("dataset", [Adult(), Car(), Heart()], ids=repr)
def test_a_table_is_as_described_and_shares_no_row_with_its_test_set(real_data, dataset):
    data = dataset.load()
    assert dataset.describe() == data.info() and not data.train.sorted_until()
    assert not {row.tobytes() for row in data.train.images} & {row.tobytes() for row in data.test.images}


def test_a_table_is_described_without_its_file():
    assert Car().describe().shape == (4 + 4 + 4 + 3 + 3 + 3,) and not Path("data").exists()


def test_rows_keep_their_labels_and_words_become_flags():
    made_up.write_tables()
    data = Car().load()
    assert np.bincount(data.test.labels).tolist() == [4] * 4 and len(data.train) == 32
    for split in (data.train, data.test):
        numbers = split.images[:, 0].astype(int)
        assert np.array_equal(split.labels, numbers % 4)
        assert np.array_equal(split.images[:, -3:], np.eye(3)[(numbers + 1) % 3])  # in the order ?, x, y


def test_a_table_that_is_cut_off_is_refused():
    made_up.write_tables()
    file = Path("data/heart/heart.csv")
    file.write_text(file.read_text()[:-9])
    with pytest.raises(InputError, match=r"heart\.csv is truncated or damaged"):
        Heart().load()
