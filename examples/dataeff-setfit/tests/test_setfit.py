import numpy as np
import pytest

from dataeff_core import InputError, Samples, Task
from dataeff_pretrained import Sentences
from dataeff_setfit import SetFit

TEXTS = ["my card is lost", "someone stole my card", "how do I top up", "add money to my account"]
TASK = Task(Samples(TEXTS, [0, 0, 2, 2]), None, 3)


@pytest.fixture(scope="module")
def model():
    try:
        return SetFit(pairs=4, learning_rate=1e-4).fit(TASK)
    except InputError as error:
        pytest.skip(f"the model cannot be had: {error}")


def test_classifies_new_texts(model):
    assert model.predict(np.array(["I cannot find my card", "put in more money"], object)).tolist() == [0, 2]


def test_draws_texts_of_one_class_together(model):
    before, after = Sentences().encode(TASK.train.items, "cpu"), model.features(TASK.train.items)
    assert after[2] @ after[3] > before[2] @ before[3] + 0.05
