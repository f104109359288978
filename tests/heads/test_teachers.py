"""`consensus` with the classes' names, with guesses, and on joined encoders."""

import numpy as np
import pytest

from dataeff_core import InputError, Samples, Task
from dataeff_core.contract import Column
from dataeff_heads import Consensus, ZeroShot
from dataeff_heads.committee import DISCRIMINANT

RANDOM = np.random.RandomState(0)
CENTRES = RANDOM.randn(4, 48) / 2
LABELS = np.arange(800) % 4
FEATURES = np.float32(1 + CENTRES[LABELS] + RANDOM.randn(800, 48))
NAMES = np.float32(CENTRES + RANDOM.randn(4, 48) / 2)
POOL, NEW, TRUTH = FEATURES[:400], FEATURES[400:], LABELS[400:]


def fit(count, pool=POOL, head=None, **known):
    train = Samples(FEATURES[:count], LABELS[:count])
    return (head or Consensus()).fit(Task(train, None, 4, unlabelled=pool, **known))


def accuracy(model):
    return np.mean(model.predict(NEW) == TRUTH)


def test_the_pool_improves_on_the_names_and_no_label_hurts():
    scores = [accuracy(fit(count, class_features=NAMES)) for count in (0, 1, 2, 3, 4, 8, 16)]
    assert scores[0] > accuracy(fit(0, head=ZeroShot(), class_features=NAMES)) + 0.1
    assert min(scores) > scores[0] - 0.02


def test_labels_overrule_names_that_are_wrong():
    assert accuracy(fit(8, class_features=np.roll(NAMES, 1, 0))) > accuracy(fit(8)) - 0.02


@pytest.mark.parametrize("kept", [0, 8], ids=["absent", "rare"])
def test_a_scarce_class_takes_few_items_from_the_others(kept):
    pool = POOL[(LABELS[:400] != 0) | (np.arange(400) < 4 * kept)]
    predictions = fit(0, pool, class_features=NAMES).predict(NEW)
    assert np.mean(predictions[TRUTH != 0] == 0) < 0.05
    assert not kept or np.mean(predictions[TRUTH == 0] == 0) > 0.5


def guesses(wrong):
    random = np.random.RandomState(1)
    guessed = np.where(random.rand(400) < wrong, random.randint(4, size=400), LABELS[:400])
    return np.where(np.arange(400) < 200, guessed, -1)


def test_fair_guesses_help_and_are_enough_alone():
    assert accuracy(fit(3, guesses=guesses(0.4))) > accuracy(fit(3)) + 0.1
    assert accuracy(fit(0, guesses=guesses(0.4))) > 0.9


@pytest.mark.parametrize("bad", [guesses(1), (LABELS[:400] + 1) % 4], ids=["random", "shifted"])
@pytest.mark.parametrize("count", [4, 32])
def test_bad_guesses_cost_little(bad, count):
    assert accuracy(fit(count, guesses=bad)) > accuracy(fit(count)) - 0.01


@pytest.mark.parametrize("count", [0, 1, 3, 40])
@pytest.mark.parametrize("pool", [None, POOL[:5], POOL], ids=["no pool", "tiny pool", "pool"])
def test_every_named_class_is_predicted_also_after_saving(count, pool):
    model = fit(count, pool, class_features=NAMES)
    restored = Consensus.restore(model.state())
    assert np.abs(restored.probabilities(NEW) - model.probabilities(NEW)).mean() < 0.01
    assert set(restored.predict(NEW)) == {0, 1, 2, 3}
    assert len(model.state()["labelled"]) <= count


@pytest.mark.parametrize("names", [np.zeros_like(NAMES), NAMES[[0, 0, 0, 0]], NAMES[[0, 0, 1, 1]]])
@pytest.mark.parametrize("count", [0, 8])
def test_names_that_say_nothing_still_give_probabilities(names, count):
    np.testing.assert_allclose(fit(count, class_features=names).probabilities(NEW).sum(1), 1)


def test_with_nothing_to_learn_from_it_says_what_it_needs():
    with pytest.raises(InputError, match="labels, guesses, or an encoder with names=True"):
        fit(0, guesses=np.full(400, -1))


def test_the_labels_give_more_weight_to_the_better_of_two_encoders():
    random = np.random.RandomState(2)
    other_clusters = random.randn(4, 48)[random.randint(4, size=400)] + random.randn(400, 48)
    joined = np.float32(np.hstack([other_clusters, POOL]))
    columns = (Column("first", "encoder"),) * 48 + (Column("second", "encoder"),) * 48
    model = Consensus().fit(
        Task(Samples(joined[:24], LABELS[:24]), None, 4, unlabelled=joined, columns=columns)
    )
    useless, useful = model.blend.weights[DISCRIMINANT + 1 :]
    assert useful > useless + 0.1
    restored = Consensus.restore(model.state())
    assert np.abs(restored.probabilities(joined) - model.probabilities(joined)).mean() < 0.02
