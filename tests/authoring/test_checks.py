import golden
import pytest
from conftest import PLUGINS
from made_up import write_model

from dataeff_core import ContractError, check

BROKEN = PLUGINS / "broken.py"


@pytest.mark.slow
def test_every_bundled_entry_passes_every_check():
    write_model("tiny")
    names = {key: entry.name for key, entry in golden.bundled().items()}
    hub = {"backbone": "backbone(model=tiny)", "finetune": "finetune(model=tiny)"}
    findings = check(*(hub.get(name, name) for name in names.values()))
    assert {finding.subject.partition("(")[0] for finding in findings} == set(names)
    skipped = {finding.subject for finding in findings if finding.status != "passed"}
    # Their files are not here.
    assert skipped == {name for name in golden.bundled() if name.startswith("dataset")} - {"dataset digits"}


@pytest.mark.slow
def test_the_real_datasets_pass(real_data):
    findings = check("mnist", "mnist-noise", "omniglot")
    assert {finding.status for finding in findings} == {"passed"}


@pytest.mark.parametrize(
    ("kind", "flaw", "expected"),
    [
        ("learner", "nan", "shapes and finite values: failed. features() returned NaN"),
        ("learner", "seed", "same seed same result: failed"),
        ("learner", "state", "no state between fits: failed"),
        ("learner", "batch", "independent of the batch: failed"),
        ("learner", "validation", "no validation set: failed. AttributeError"),
        ("learner", "second", "one example per class: failed. IndexError"),
        ("learner", "deaf", "applies its regularizer: failed"),
        ("dataset", "bright", "Scale floats to [0, 1]"),
        ("dataset", "dark", "range and shape: failed"),
        ("dataset", "labels", "Number them from 0 to 1"),
        ("dataset", "gap", "every class has labels: failed"),
        ("dataset", "seed", "deterministic: failed"),
        ("dataset", "describe", "declares n_test=3"),
        ("dataset", "leak", "2 test images also occur in training"),
        ("dataset", "groups", "Split by group"),
        ("regularizer", "shape", "trains to finite values: failed"),
        ("regularizer", "detached", "changes the training: failed"),
        ("regularizer", "seed", "same seed same result: failed"),
        ("regularizer", "pairs", "batch without pairs: failed"),
        ("regularizer", "equal", "equal images: failed"),
        ("protocol", "metric", "gives its metrics: failed"),
        ("protocol", "seed", "same draws for every learner: failed"),
        ("protocol", "leak", "no leak: failed"),
        ("protocol", "validation", "Training and validation share"),
    ],
)
@pytest.mark.filterwarnings("ignore:var")
def test_each_check_catches_its_flaw(cli, kind, flaw, expected):
    with pytest.raises(ContractError) as failure:
        check(f"bad-{kind}(flaw={flaw})", plugins=[BROKEN])
    assert expected in str(failure.value)


def test_the_command_fails_for_a_broken_entry_or_file(cli, tmp_path):
    assert (
        "task.validation is None"
        in cli("check", "bad-learner(flaw=validation)", "--plugin", BROKEN, status=1).stdout
    )
    (tmp_path / "typo.py").write_text("import numpyy")
    assert "numpyy" in cli("check", "--plugin", "typo.py", status=1).stdout
