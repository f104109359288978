"""The datasets of tags."""

from pathlib import Path

import made_up
import pytest

import dataeff_core as dataeff
from dataeff_tags import GoEmotions, NluppBanking, NluppHotels
from dataeff_tags.suites import SUITES

DATASETS = [NluppBanking(), NluppHotels(), GoEmotions()]


@pytest.mark.slow
@pytest.mark.parametrize("dataset", DATASETS, ids=repr)
def test_a_dataset_is_as_described_and_pinned_and_trains_on_no_test_text(real_data, dataset):
    data = dataset.load()
    assert dataset.describe() == data.info()
    assert data.fingerprint in {task.fingerprint for task in SUITES["standard-tags"].benchmark.tasks}
    assert not set(data.train.items) & set(data.test.items)


def test_a_dataset_is_described_without_its_files():
    assert len(NluppBanking().describe().classes) == 48 and not Path("data").exists()


@pytest.mark.parametrize(("dataset", "sizes"), [(NluppHotels(), (29, 30)), (GoEmotions(), (18, 20))])
def test_texts_keep_their_tags_and_a_copy_of_a_test_text_is_dropped(dataset, sizes):
    made_up.write_tags()
    data = dataset.load()
    assert (len(data.train), len(data.test)) == sizes
    for split in (data.train, data.test):
        assert split.labels.tolist() == [[tag in text for tag in data.classes] for text in split.items]


def test_an_intent_is_described_without_the_words_that_all_share():
    made_up.write_tags()
    assert NluppHotels().load().descriptions == {"card": "card: cards", "new pin": "new pin: new_pins"}


def test_a_file_that_is_cut_off_is_refused():
    made_up.write_tags()
    file = Path("data/nlupp/banking/fold3.json")
    file.write_text(file.read_text()[:-9])
    with pytest.raises(dataeff.InputError, match=r"fold3\.json is truncated or damaged"):
        NluppBanking().load()
