"""An edit that can change a result never gets the old result back."""

import json
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest
from conftest import PLUGINS, TOYS, shell, stored, write
from sklearn.svm import SVC

import dataeff_core as dataeff
from dataeff_core.base.code import class_digest
from dataeff_core.data import RemoteFile, Source, cached_arrays, file_stamp

pytestmark = pytest.mark.workers

CURVE = ["-d", "digits", "-p", "learning-curve(per_class=1)", "-j", "1"]
LEARNER = """
import attrs, numpy as np, dataeff_core as dataeff
{top}

@attrs.frozen
class Mine:
    def fit(self, task):
        return self
    def predict(self, images):
        {inside}
        return np.where(np.arange(len(images)) < answer(), 1, 0)
"""
HOOK = "@dataeff.hookimpl\ndef dataeff_learners(): return {'mine': Mine}\n"
SCRIPT = """
done = dataeff.run(datasets="digits", learners={"mine": Mine}, protocols="learning-curve(per_class=1)")
print(done.trained, done.records[0]["metrics"]["accuracy"])
"""
IMPORTS = {
    "at the top": ("from helper import answer", ""),
    "in a method, through another": ("", "from lib.outer import answer"),
    "from an added folder": ("import sys; sys.path.insert(0, 'far'); from distant import answer", ""),
}


def write_helpers(count):
    """Texts of one length, written within a second, which a .pyc would not tell apart."""
    for name in ("helper.py", "lib/inner.py", "far/distant.py"):
        write(name, f"def answer(): return {count}")
    write("lib/outer.py", "from .inner import answer")


@pytest.mark.parametrize("how", IMPORTS)
def test_an_edit_to_a_module_that_a_plugin_file_imports(cli, how, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write("mine.py", LEARNER.format(top=IMPORTS[how][0], inside=IMPORTS[how][1]) + HOOK)
    seen = []
    for count in (100, 100, 333):
        write_helpers(count)
        seen.append((cli("run", "--plugin", "mine.py", "-l", "mine", *CURVE).stderr, stored()[0]["metrics"]))
    assert ["1 trained" in text for text, _ in seen] == [True, False, True] and seen[0][1] != seen[2][1]


@pytest.mark.parametrize("how", list(IMPORTS)[:2])
def test_an_edit_to_a_module_that_a_script_imports(how):
    write("study.py", LEARNER.format(top=IMPORTS[how][0], inside=IMPORTS[how][1]) + SCRIPT)
    seen = []
    for count in (100, 100, 333):
        write_helpers(count)
        seen.append(shell(sys.executable, "study.py").stdout.split())
    assert [trained for trained, _ in seen] == ["1", "0", "1"] and seen[0][1] != seen[2][1]


def test_code_that_cannot_be_identified_gets_a_notice(cli):
    write_helpers(5)
    inside = "answer = __import__('hel' + 'per').answer"
    run = ["run", "--plugin", write("mine.py", LEARNER.format(top="", inside=inside) + HOOK), "-l", "mine"]
    cli(*run, *CURVE)
    assert "loads by name would go unnoticed" in cli(*run, *CURVE).stderr


EDITS = {
    "a method's object": "class S:\n def __init__(s, k): s.k = k\n def f(s): return s.k\nused = S({}).f",
    "a built-in method's object": "used = dict(k={}).get",
    "a library method's object": "used = SVC(C={}).get_params",
    "which value an alias is": "a, b = [10], [20]\nused = [a, b, [a, b][{} - 1]]",
    "singledispatch": "@functools.singledispatch\ndef used(x): ...\n@used.register(int)\ndef _(x): return {}",
    "singledispatchmethod": (
        "class used:\n @functools.singledispatchmethod\n def f(s, x): ...\n"
        " @f.register(int)\n def _(s, x): return {}"
    ),
    "a function under a library's decorator": "@contextlib.contextmanager\ndef used(): yield {}",
    "a function's attribute": "def used(): return used.k\nused.k = {}",
    "a default factory": "used = collections.defaultdict(lambda: {})",
    "a property's setter": "class used:\n p = property(None, lambda s, v: {})",
    "the order of arguments": "used = [lambda a, b: a, lambda b, a: b][{} - 1]",
    "a file in a tuple": "used = (Path('w.txt'),)\nused[0].write_text('{}')",
    "a file as a default": "def used(w=Path('w.txt')): ...\nPath('w.txt').write_text('{}')",
    "a fitted estimator": "used = PCA(2).fit(np.random.RandomState({}).rand(9, 4))",
    "one value of a large array": "used = np.where(np.arange(5000) == 2500, {}, 0)",
    "a dataclass": "@dataclasses.dataclass\nclass used:\n def __post_init__(s): s.k = {}",
    "a cached property": "class used:\n @functools.cached_property\n def k(s): return {}",
    "a converter": "@attrs.frozen\nclass used:\n k: int = attrs.field(default=1, converter=lambda k: k + {})",
}
HEAD = """
import collections, contextlib, dataclasses, functools, attrs, numpy as np
from pathlib import Path
from sklearn.decomposition import PCA
from sklearn.svm import SVC
@attrs.frozen
class Mine:
    def fit(self, task): return used
"""


def digest_with(edit, value):
    exec(HEAD + EDITS[edit].format(value), names := {"__name__": "__main__"})
    return class_digest(names["Mine"])


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_to_anything_that_a_script_class_uses(edit):
    assert digest_with(edit, 1) == digest_with(edit, 1) != digest_with(edit, 2)


def test_a_digest_is_the_same_in_another_process():
    script = "import json, test_staleness as t; print(json.dumps([t.digest_with(e, 1) for e in t.EDITS]))"
    folders = [str(PLUGINS.parent), str(Path(__file__).parent)]
    printed = shell(sys.executable, "-c", f"import sys; sys.path += {folders!r}; {script}").stdout
    assert json.loads(printed) == [digest_with(edit, 1) for edit in EDITS]


@attrs.frozen
class WithParameters:
    weights: Path = Path("w.txt")
    parts: tuple[Path, ...] = ()
    folder: Path = Path("tables")
    estimator: int = attrs.field(default=1, converter=lambda c: SVC(C=c))
    layers: int = 3
    dtype: "torch.dtype" = None  # noqa: F821

    def fit(self, task): ...


def trial(text):
    work = {"datasets": "digits", "protocols": "fixed-subset", "regularizers": ["none", "sed"]}
    [only] = dataeff.plan(learners={text: WithParameters}, repeats=np.int64(1), **work).trials
    return only


@pytest.mark.parametrize(("text", "file"), [("w", "w.txt"), ("w(parts=['a.txt', 'b.txt'])", "b.txt")])
def test_a_file_parameter_is_identified_by_its_content(text, file):
    for name in ("w.txt", "a.txt", "b.txt"):
        write(name, "1")
    first = trial(text).id
    assert trial("w(weights='w.txt')").id == trial("w").id
    write(file, "2")
    assert trial(text).id != first


def test_a_change_in_a_default_folder_reruns_the_same_trial():
    write("tables/a.txt", "1")
    first = trial("w")
    write("tables/a.txt", "2")
    assert trial("w").id == first.id and trial("w").combination.sources() != first.combination.sources()


def test_an_object_parameter_is_identified_by_what_it_was_made_from():
    assert (
        trial("w").id
        == trial("w(estimator=1)").id
        != trial("w(estimator=2)").id
        != trial("w(estimator=100)").id
    )
    assert str(trial("w(estimator=100)").combination.learner).startswith("w(estimator=100")


def test_an_edited_plugin_that_now_crashes_loses_its_rank(cli):
    run = ["run", "--plugin", "mine.py", "-l", "mine", *CURVE]
    write("mine.py", LEARNER.format(top="answer = lambda: 3", inside="") + HOOK)
    cli(*run)
    write("mine.py", LEARNER.format(top="answer = lambda: 3 / 0", inside="") + HOOK)
    cli(*run, status=1)
    [board] = json.loads(cli("leaderboard", "--format", "json").stdout)
    assert [row["rank"] for row in board["rows"]] == [None]


def test_two_peoples_learners_of_one_name_both_survive_a_merge(cli):
    for person, count in (("ann", 100), ("bob", 333), ("cy", 400)):
        file = write(f"{person}/mine.py", LEARNER.format(top=f"answer = lambda: {count}", inside="") + HOOK)
        cli("run", "--plugin", file, "-l", "mine", *CURVE, "--registry", f"{person}.json")
    cli("merge", "ann.json", "bob.json", "cy.json")
    for person in ("cy", "bob", "ann", "bob"):
        cli("merge", f"{person}.json", "--registry", "other.json")
    assert Path("other.json").read_bytes() == Path("results.json").read_bytes()
    [board] = json.loads(cli("leaderboard", "--format", "json").stdout)
    assert len({row["learner"] for row in board["rows"]}) == 3
    bobs = ["--plugin", "bob/mine.py"]
    assert "1 trained, 0 failed, 1 already" in cli("run", *bobs, "-l", "mine", *CURVE, "--repeats", 2).stderr
    assert "2 unverified, 2 same" in cli("verify", "--rerun", 4, *bobs).stdout


def test_a_harmless_edit_to_a_package_flags_nothing_and_blocks_nothing(cli):
    run = ["run", *TOYS, "-l", "logged", *CURVE]
    cli(*run)
    digest = stored()[0]["provenance"]["sources"]["protocol"]
    Path("results.json").write_text(Path("results.json").read_text().replace(digest, "older"))
    done = cli(*run, "--repeats", 2)
    assert "1 trained" in done.stderr and "changed" not in done.stderr and "mixes trials" not in done.stdout


def test_arrays_are_built_again_after_an_edit_to_the_decoder_and_old_copies_go(cache):
    write("data/edited/file.bin", "abc")
    for added in (1, 2):
        exec(
            f"decode = lambda _, path: {{'x': np.fromfile(path, 'u1') + {added}}}",
            names := {"np": np, "__name__": "__main__"},
        )
        source = Source("edited", (RemoteFile("file.bin", "", ()),), names["decode"])
        assert source.arrays()["x"][0] == ord("a") + added
    write("data/edited/file.bin", "xyz")
    assert source.arrays()["x"][0] == ord("x") + 2 and len(list(cache.glob("edited-*/x.npy"))) == 1


def test_arrays_of_other_files_or_settings_are_kept(cache):
    for name, size in (("a", 1), ("a", 2), ("b", 1)):
        cached_arrays("kept", [file_stamp([Path(write(name, ""))]), size], lambda: {"x": np.ones(3)})
    assert len(list(cache.glob("kept-*/x.npy"))) == 3


def test_a_zeroed_array_is_not_served(cache):
    def load():
        return cached_arrays("zeroed", 1, lambda: {"x": np.arange(1000)})["x"].sum()

    load()
    file = next(cache.glob("zeroed-*/x.npy"))
    file.write_bytes(file.read_bytes()[:128] + bytes(8000))
    assert load() == 499500


def test_a_file_that_a_plugin_file_names_counts_and_its_open_files_are_left_alone(cli):
    top = "import pathlib, sys\nFILES, NOTES = {'k': pathlib.Path('k.txt').absolute()}, sys.stderr"
    inside = "answer = lambda: print('seen', file=NOTES) or int(FILES['k'].read_text())"
    run = ["run", "--plugin", write("mine.py", LEARNER.format(top=top, inside=inside) + HOOK), "-l", "mine"]
    trained = ["1 trained" in cli(*run, *CURVE).stderr for k in "113" if write("k.txt", k)]
    assert trained == [True, False, True]
    exec(HEAD + "used = open('k.txt')", names := {"__name__": "__main__"})
    assert class_digest(names["Mine"]) and names["used"].read() == "3"
    names["used"].close()
