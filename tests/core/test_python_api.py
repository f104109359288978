import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, shell, stored, write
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


@pytest.mark.slow
def test_a_class_without_a_file_runs_in_workers_and_its_helpers_count_as_its_source():
    run = "print(dataeff.run(jobs=2, **work).trained, len(dataeff.plan(**work).pending))"
    assert shell(sys.executable, "-c", NOTEBOOK.format(width=30) + run).stdout.split() == ["2", "2", "0"]
    wide = [record["metrics"]["accuracy"] for record in stored()]
    assert shell(sys.executable, write("same.py", NOTEBOOK.format(width=30))).stdout.split() == ["0"]
    assert shell(sys.executable, "-c", NOTEBOOK.format(width=1) + run).stdout.split() == ["2", "2", "0"]
    narrow = [record["metrics"]["accuracy"] for record in stored()]
    assert len(set(wide)) == 2 and min(wide) > 0.5 > max(narrow)  # the hint and the edit both arrived


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="'learner'"):
        dataeff.run("quickstart", learner="cnn1")
    with pytest.raises(dataeff.InputError, match="Give your own learner a name"):
        dataeff.plan("quickstart", learners=[dataeff.TorchLearner])


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"epochs": 200}, "epochs would be ignored"),
        ({"revision": (1, 2)}, "revision must be"),
        ({"pretrained": ["a"]}, "pretrained must"),
    ],
)
def test_a_declaration_that_cannot_work_is_refused_at_planning(members, message):
    with pytest.raises(dataeff.InputError, match=message):
        dataeff.plan("quickstart", learners={"mine": type("Mine", (dataeff.TorchLearner,), members)})


@pytest.mark.slow
def test_mypy_holds_a_plugin_to_the_contract():
    plugin = """
    from dataeff_core import Array, Learner, Task

    class Model:
        def predict(self, images: Array) -> Array: return images

    class Good:
        def fit(self, task: Task) -> Model: return Model()

    class Bad:
        def fit(self, task: Task) -> None: ...

    good: dict[str, type[Learner]] = {"good": Good}
    bad: dict[str, type[Learner]] = {"bad": Bad}
    """
    mypy = [sys.executable, "-m", "mypy", Path(write("mine.py", plugin)).resolve()]
    report = shell(*mypy, "--config-file", "pyproject.toml", cwd=ROOT, status=1).stdout
    assert report.count("error:") == 1 and "type[Bad]" in report
