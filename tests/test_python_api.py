import sys
from pathlib import Path

import attrs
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


SCRIPT = """
import dataclasses, functools, attrs, numpy as np
from sklearn.decomposition import PCA
from dataeff_core.origins import class_digest

pca = PCA(2).fit(np.random.RandomState(101).rand(9, 4))

@attrs.frozen
class Table:
    values: np.ndarray
table = Table(np.where(np.arange(5000) == 2500, 102, 0))

@dataclasses.dataclass
class Model:
    def __post_init__(self): self.k = 103
    @functools.cached_property
    def lazy(self): return 104

@attrs.frozen
class Mine:
    k: int = attrs.field(default=1, converter=lambda k: k + 105)
    def fit(self, task): return Model(), pca, table

digest = class_digest(Mine)
"""


def test_any_edit_that_a_script_class_depends_on_changes_its_digest():
    def digest(source):
        exec(source, names := {"__name__": "__main__"})
        return names["digest"]

    assert len({digest(SCRIPT.replace(str(number), "7")) for number in range(100, 106)}) == 6
    assert shell(sys.executable, "-c", SCRIPT + "print(digest)").stdout.strip() == digest(SCRIPT)


def test_a_file_parameter_is_identified_by_its_content_even_as_a_default():
    @attrs.frozen
    class Weighted:
        weights: Path = Path("w.txt")
        layers: int = 3
        dtype: "torch.dtype" = None  # noqa: F821

        def fit(self, task): ...

    def trial_id(text):
        work = {"datasets": "digits", "protocols": "fixed-subset", "regularizers": ["none", "sed"]}
        [trial] = dataeff.plan(learners={text: Weighted}, repeats=np.int64(1), **work).trials
        return trial.id

    write("w.txt", "1")
    first = trial_id("w")
    assert trial_id("w(weights='w.txt')") == first
    write("w.txt", "2")
    assert trial_id("w") != first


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
