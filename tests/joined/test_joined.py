import shutil
from pathlib import Path

import attrs
import numpy as np
import pytest
from conftest import PLUGINS, stored, write
from hypothesis import given, strategies as st

import dataeff_core as dataeff
from dataeff_baselines import Raw
from dataeff_core import FrozenLearner, Task
from dataeff_core.base import Spec, parse
from dataeff_core.data import toy_samples
from dataeff_joined import Joined

SOURCE = (PLUGINS / "colours.py").read_text()
RUN = ["run", "--plugin", "colours.py", "-d", "colours"]
CURVE = ["-p", "learning-curve(per_class=6)"]
BOTH = "joined(encoders=[mean-colour, brightness(gain=2)])"


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAEFF_CACHE", str(tmp_path / "cache"))
    write("colours.py", SOURCE)


def encoded(log):
    return sum(map(int, Path(log).read_text().split()))


@attrs.frozen
class Crowded(FrozenLearner):
    """Features that are large, and all point nearly the same way."""

    def encode(self, images, device):
        return 100 + images[:, 0, 0]


def test_the_parts_vary_equally_and_the_head_is_told_which_is_which():
    train = toy_samples("train", 3, 5, (1, 4, 4)).for_learner()
    learner = Joined([Raw(), Crowded()])
    model = learner.fit(Task(train, None, 3))
    names = np.array([column.name for column in model.task.columns])
    pixels, crowded = (model.task.train.items[:, names == name] for name in dict.fromkeys(names))
    assert (pixels.shape[1], crowded.shape[1]) == (16, 4)
    assert pixels.var(0).sum() == pytest.approx(crowded.var(0).sum(), rel=1e-3)
    assert np.linalg.norm(model.task.train.items, axis=1) == pytest.approx(1)
    restored = learner.restored_encoding(model.encoding.state, "cpu")
    assert np.array_equal(restored.features(train.items), model.task.train.items)


@pytest.mark.slow
def test_nothing_is_encoded_twice_and_the_dry_run_and_the_export_know_the_parts(cli):
    cli(*RUN, *CURVE, "-l", "mean-colour")
    plan = cli(*RUN, *CURVE, "-l", BOTH, "--dry-run").stdout
    assert "Nothing is left to encode with mean-colour" in plan and "brightness(gain=2.0): 30 items" in plan
    Path("brightness.log").unlink()
    cli(*RUN, *CURVE, "-l", BOTH, "-l", "brightness(gain=2)", "--head", "probe", "--head", "kernel")
    assert encoded("colour.log") == encoded("brightness.log") == 30
    assert "60 items" in cli("data", "export", "-l", BOTH, "--plugin", "colours.py").stderr
    assert "0 flawed" in cli("verify", "--rerun", 5, "--plugin", "colours.py").stdout


@pytest.mark.workers
def test_one_part_with_names_is_enough_for_zero_labels(cli):
    cli(*RUN, "-p", "learning-curve(per_class=0)", "-l", BOTH, "--head", "closest-name", "-j", 1)
    [record] = stored()
    assert record["metrics"]["accuracy"] == 1 and record["uses_class_names"]


@pytest.mark.slow
def test_an_edit_to_a_part_runs_the_trial_again_and_its_revision_starts_a_new_row(cli):
    run = [*RUN, *CURVE, "-l", BOTH]
    assert "1 trained" in cli(*run).stderr and "0 trained" in cli(*run).stderr
    write("colours.py", SOURCE.replace("self.gain *", "-self.gain *"))
    assert "1 trained" in cli(*run).stderr and len(stored()) == 1
    assert (encoded("colour.log"), encoded("brightness.log")) == (30, 60)
    write("colours.py", SOURCE.replace("revision = 1", "revision = 2"))
    assert "1 trained" in cli(*run).stderr and len(stored()) == 2


def test_a_parts_file_counts_by_its_content_and_no_record_tells_its_folder(cli, tmp_path):
    write("colours.py", SOURCE.replace("    gain: float", '    table: str = ""\n    gain: float'))
    write("a/table.txt", "1")
    shutil.copytree("a", "b")
    for folder, trained in (("a", 1), ("b", 0)):
        part = Spec("brightness", {"table": str(tmp_path / folder / "table.txt")})
        assert f"{trained} trained" in cli(*RUN, *CURVE, "-l", f"joined(encoders=[raw, {part}])").stderr
    assert str(tmp_path) not in Path("results.json").read_text() and "0 flawed" in cli("verify").stdout


def test_a_program_may_give_instances():
    learner = Joined([Raw(), Crowded()], head="kernel")
    [trial] = dataeff.plan(datasets="digits", learners=learner, protocols=CURVE[1]).trials
    assert str(trial.combination.learner) == 'joined(encoders=["raw","crowded"], head="kernel")'


@pytest.mark.parametrize(
    ("encoders", "message"),
    [
        ("[raw]", "two or more"),
        ("raw", "two or more"),
        ("[raw, 3]", "3 does not name an encoder"),
        ("[raw, probe]", "probe is no frozen learner"),
        ("[raw, sentences]", "different kinds of data"),
        ("[raw, brightness(head=kernel)]", "give the head to joined itself"),
        ("[raw, brightness(gain=tune(1, 2))]", "around the whole list"),
        ("[raw, brightness(gain=grid(1, 2))]", "cannot hold a grid"),
        ("[raw, brightnes]", "Did you mean 'brightness'"),
    ],
)
def test_wrong_parts_are_refused(cli, encoders, message):
    assert message in cli(*RUN, *CURVE, "-l", f"joined(encoders={encoders})", status=2).stderr


@given(st.lists(st.from_regex(r'[a-c-]{1,3}(\([ab]=("?[a-c1, ]{0,3}"?|x\(y=1\))\))?', fullmatch=True)))
def test_a_list_of_entries_or_of_texts_like_them_reads_back_as_it_was(texts):
    spec = Spec("joined", {"encoders": texts})
    assert parse(str(spec)) == [spec]
