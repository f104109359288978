import sys

import numpy as np
import pytest
from conftest import shell, write
from sklearn.ensemble import RandomForestClassifier

import dataeff_core as dataeff

CURVE = {"datasets": "digits", "protocols": "learning-curve(per_class=3)", "quiet": True}


def test_an_estimator_is_rerun_only_when_it_changes_and_replays_exactly():
    def forest(trees):
        return {"forest": dataeff.sklearn_learner(RandomForestClassifier(trees))}

    assert [dataeff.run(learners=forest(trees), **CURVE).trained for trees in (5, 5, 6)] == [1, 0, 1]
    [record] = dataeff.load_records()
    replay = dataeff.replay(record["id"][:10], learner=forest(6))
    assert (
        replay.metrics == record["metrics"]
        and len(replay.train) == 30
        and replay.test.images.dtype == np.float32
    )
    assert np.mean(replay.predictions == replay.test.labels) == record["metrics"]["accuracy"]
    assert len(replay.model.estimator.estimators_) == 6


NOTEBOOK = """
import dataeff_core as dataeff
from torch import nn

def hidden(): return {width}

class Net(nn.Module):
    def __init__(self, n_classes):
        super().__init__()
        self.body, self.head = nn.Linear(784, hidden()), nn.Linear(hidden(), n_classes)
    def forward(self, images):
        return self.head(self.body(images.view(len(images), -1)).tanh())

class Mine(dataeff.TorchLearner):
    def build(self, shape, n_classes):
        return Net(n_classes)

work = dict(datasets="digits", learners={{"mine": Mine}}, regularizers=["none", "sed"])
work["protocols"] = "learning-curve(per_class=3)"
print(len(dataeff.plan(**work).pending))
"""


def test_a_class_without_a_file_runs_in_workers_and_its_helpers_count_as_its_source():
    first = (
        NOTEBOOK.format(width=20)
        + "print(len(dataeff.run(jobs=2, **work).failed), len(dataeff.plan(**work).pending))"
    )
    assert shell(sys.executable, "-c", first).stdout.split() == ["2", "0", "0"]
    assert shell(sys.executable, write("same.py", NOTEBOOK.format(width=20))).stdout.split() == ["0"]
    assert shell(sys.executable, "-c", NOTEBOOK.format(width=21)).stdout.split() == ["2"]


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="'learner'"):
        dataeff.run("quickstart", learner="cnn1")
    with pytest.raises(dataeff.InputError, match="Give your own learner a name"):
        dataeff.plan("quickstart", learners=[dataeff.TorchLearner])
