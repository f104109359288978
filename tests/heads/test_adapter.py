"""The network that serves as a head."""

import numpy as np
import pytest
import torch

import dataeff_core as dataeff
from dataeff_core import Samples, Task
from dataeff_core.nn import Setup
from dataeff_heads import Adapter, Probe
from dataeff_hints import AngularSimilarity, Nmd, Sed
from dataeff_training import SupCon

RANDOM = np.random.RandomState(0)
LABELS = 2 * (np.arange(224) % 2)  # the class 1 has no label
FEATURES = np.float32(30 + 5 * (RANDOM.randn(3, 20)[LABELS] / 2 + RANDOM.randn(224, 20)))


def fit(head, regularizer=None):
    return head.fit(Task(Samples(FEATURES[:24], LABELS[:24]), None, 3, regularizer=regularizer))


def test_it_starts_as_the_probe_and_stays_near_it():
    expected = fit(Probe()).probabilities(FEATURES)
    np.testing.assert_allclose(fit(Adapter(learning_rate=1e-9)).probabilities(FEATURES), expected, atol=1e-4)
    assert np.mean(fit(Adapter()).predict(FEATURES) == expected.argmax(1)) > 0.97


@pytest.mark.parametrize("regularizer", [Sed(), Nmd(), AngularSimilarity(), SupCon()], ids=repr)
def test_a_hint_lowers_its_penalty(regularizer):
    effect = regularizer.start(Setup({"adapted": 20}, n_classes=3, seed=0, device="cpu"))

    def penalty(model):
        return effect.penalty(
            {"adapted": torch.tensor(model.features(FEATURES[:24]))}, torch.tensor(LABELS[:24])
        )

    assert penalty(fit(Adapter(), regularizer)) < 0.98 * penalty(fit(Adapter()))


@pytest.mark.parametrize("regularizer", ["augment", "crop-flip", "fixmatch"])
def test_a_regularizer_for_images_is_skipped_on_their_features(regularizer):
    plan = dataeff.plan(
        datasets="digits",
        learners="raw(head=adapter)",
        regularizers=[regularizer, "sed"],
        protocols="learning-curve(per_class=1)",
    )
    [reason] = plan.skipped
    assert f"{regularizer} distorts images, and the network gets vectors" in reason
    assert len(plan.trials) == 1


def test_a_frozen_learner_that_is_skipped_under_a_regularizer_names_the_adapter():
    with pytest.raises(dataeff.InputError, match="the head adapter has"):
        dataeff.plan(datasets="digits", learners="raw", regularizers="sed", protocols="learning-curve")
