"""`check` and `new-plugin` on numbers and tags."""

from pathlib import Path

import attrs
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

from dataeff_core import ContractError, check, sklearn_learner


@pytest.mark.parametrize("target", ["number", "tags"])
@pytest.mark.parametrize("kind", ["head", "dataset", "protocol", "selector"])
def test_a_new_plugin_passes_its_checks(cli, kind, target):
    cli("new-plugin", "mine", "--kind", kind, "--target", target)
    source = Path("mine/src/dataeff_mine/__init__.py").rename(f"my_{target}_{kind}.py")
    assert target in source.read_text()
    assert {finding.status for finding in check("mine", plugins=[source])} == {"passed"}


def test_a_regularizer_is_for_classes_only(cli):
    assert (
        "only classes" in cli("new-plugin", "x", "--kind", "regularizer", "--target", "tags", status=2).stderr
    )
    assert not Path("x").exists()


@attrs.frozen
class Flawed:
    inputs = ("vectors",)
    targets = ("number", "tags")
    flaw: str = ""

    def fit(self, task):
        if self.flaw == "rare tag" and task.target == "tags":
            assert task.train.labels.any(0).all()
        return Model(self.flaw, task.train.labels[:1])


@attrs.frozen
class Model:
    flaw: str
    label: np.ndarray

    def predict(self, items):
        labels = np.repeat(self.label, len(items), axis=0)
        return labels + items.mean() if self.flaw == "batch" and labels.ndim == 1 else labels

    def intervals(self, items, level):
        width = 1 - level if self.flaw == "level" else level
        return self.predict(items)[:, None] + [-width, width]


@pytest.mark.parametrize(
    ("flaw", "expected"),
    [
        ("batch", "independent of the batch: failed"),
        ("level", "intervals widen with the level: failed"),
        ("rare tag", "eight labels, on tags: failed"),
    ],
)
def test_each_check_catches_its_flaw(flaw, expected):
    with pytest.raises(ContractError, match=expected) as failure:
        check({f'flawed(flaw="{flaw}")': Flawed})
    assert str(failure.value).count("failed") == 1


def test_a_regressor_must_work_with_eight_labels():
    assert check({"five": sklearn_learner(KNeighborsRegressor(5))})
    with pytest.raises(ContractError, match="eight labels: failed"):
        check({"ten": sklearn_learner(KNeighborsRegressor(10))})
