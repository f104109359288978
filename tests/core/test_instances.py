"""An instance can be run in place of an entry's text."""

import attrs
import numpy as np
import pytest

import dataeff
from dataeff_baselines.raw import Raw

WORK = {"datasets": "digits", "protocols": "learning-curve(per_class=2)"}


@attrs.frozen
class MyGda:
    inputs = ("vectors",)
    shrink: float = 0.5
    sizes: tuple[int, ...] = (1, 2)
    extra: object = None

    def fit(self, task):
        return self

    def predict(self, items):
        return np.zeros(len(items), int)


def ids(**entries):
    return [trial.id for trial in dataeff.plan(**WORK, **entries).trials]


def test_an_instance_is_the_trial_of_its_class_with_its_parameters():
    typed = ids(learners="raw", heads={"my-gda(shrink=0.7, sizes=[3])": MyGda})
    instance = MyGda(shrink=np.float64(0.7), sizes=(3,))
    assert ids(learners="raw", heads=instance) == ids(learners="raw", heads={"my-gda": instance}) == typed
    assert ids(learners=[Raw(head=instance)]) == typed
    assert ids(learners=Raw(head="kernel")) == ids(learners="raw(head=kernel)")
    assert len(set(ids(learners="raw", heads=[MyGda(), MyGda(shrink=0.7)]))) == 2


def test_a_parameter_that_no_record_can_hold_is_refused():
    with pytest.raises(dataeff.InputError, match="cannot hold extra="):
        ids(learners="raw", heads=MyGda(extra=np.eye(2)))
