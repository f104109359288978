from pathlib import Path

import pytest
from conftest import write
from hypothesis import given, strategies as st

from dataeff_core import InputError, plan, read_suite
from dataeff_core.base.spec import Spec, parse

scalars = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(-1e9, 1e9) | st.text()


@pytest.mark.slow
@given(
    st.dictionaries(st.sampled_from(["a", "weight", "per_class"]), scalars | st.lists(scalars, max_size=3))
)
def test_a_spec_reads_back_as_written(params):
    assert parse(str(Spec("my-entry", params))) == [Spec("my-entry", params)]


def test_grids_are_crossed():
    specs = parse("x(a=grid(1, 2), b=grid('p', q), c=[1])")
    assert [(s.params["a"], s.params["b"]) for s in specs] == [(1, "p"), (1, "q"), (2, "p"), (2, "q")]


@pytest.mark.parametrize(
    "text",
    ["x(a=open('made', 'w'))", "x(1)", "x(a=1", "x(a=1)(b=2)", "x(a=1, a=2)", "x(a=1e999)", "x(a=grid())"],
)
def test_anything_but_literals_is_refused(text):
    with pytest.raises(InputError, match="Cannot read"):
        parse(text)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-l", "cnn"], "Did you mean 'cnn2' or 'cnn1'"),
        (["-l", "cnn1(epoch=3)"], "Did you mean 'epochs'"),
        (["-l", "cnn1(epochs=2.5)"], "epochs must be int | None, not 2.5"),
        (["-l", "cnn1(epochs=True)"], "epochs must be"),
        (["-l", "cnn1(epochs=0)"], "'epochs' must be >= 1"),
        (["-l", "lenet(batch_norm='no')"], "must be bool"),
        (["-l", "lenet(activation='gelu')"], "'relu'"),
        (["-d", "folder"], "needs a value for path"),
        (["-p", "learning-curve(per_class=[])"], "one or more values"),
        (["-d", "mnist", "-p", "learning-curve(per_class=6000)"], "class '5' has 5421 training items"),
        (["-l", "logistic", "-r", "sed"], "has no layers"),
        (["-l", "lenet", "-r", "sed(layers='h9')"], "no layer 'h9'"),
        (["--repeats", "0"], "repeats must be"),
        (["--repeats", "1000000000"], "the limit is 1,000,000"),
        (["--jobs", "0"], "at least 1"),
        (["--device", "gpu"], "Choose from: auto, cpu, cuda"),
    ],
)
def test_bad_input_is_named_before_anything_trains(cli, flags, message):
    assert message in cli("run", "quickstart", *flags, status=2).stderr
    assert not Path("results.json").exists()


SUITE = """
    summary = "Café"
    datasets = "digits"
    repeats = 2
    [[blocks]]
    learners = ["logistic", "cnn1(epochs=grid(1, 2))"]
    protocols = ["learning-curve(per_class=[1, 2])"]
    [[blocks]]
    learners = ["logistic"]
    protocols = ["learning-curve(per_class=[2, 3])"]
    repeats = 1
"""


def test_a_suite_crosses_its_blocks_and_flags_replace_parts():
    assert len(plan(write("s.toml", SUITE)).trials) == 3 * 2 * 2 + 1
    assert len(plan("s.toml", learners="cnn2", repeats=1).trials) == 3


def test_a_suite_saved_on_windows_is_the_same():
    Path("w.toml").write_bytes(SUITE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_suite("w.toml") == read_suite(write("s.toml", SUITE))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learner = 'x'", "Did you mean 'learners'"),
        ("[blocks]", r"\[\[blocks"),
        ("repeats = '3'", "whole"),
        ("a = ", "s.toml"),
    ],
)
def test_a_bad_suite_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        read_suite(write("s.toml", text))


def ids(**work):
    return {trial.id for trial in plan(**{"datasets": "digits", "learners": "cnn1"} | work).trials}


def test_identity_ignores_defaults_and_lists_of_points():
    two = ids(protocols="learning-curve(per_class=[5,10])")
    assert two == ids(learners="cnn1(rises=4)", protocols="learning-curve(validation=0, per_class=(10,5,5))")
    assert two < ids(protocols="learning-curve(per_class=[5,10,50])", repeats=2)
    assert not two & ids(protocols="learning-curve(per_class=[5,10], validation=1)")
    assert not two & ids(protocols="learning-curve(per_class=[5,10])", seed=1)
    assert ids(regularizers="sed(weight=2)", protocols="cv-curve") == ids(
        regularizers="sed(weight=2.0)", protocols="cv-curve"
    )


@pytest.mark.slow
def test_every_bundled_suite_plans_without_data(cli):
    from dataeff_suites import dataeff_suites

    for name, suite in dataeff_suites().items():
        planned = plan(name, datasets=["digits"] if suite.tailor else [])
        assert planned.trials and planned.pending == planned.trials
    for name in ("standard", "lake-runs", "letter"):
        assert "to run, 0 already done" in cli("run", name, "--dry-run").stdout
    assert list(Path().iterdir()) == []


BENCHMARK = """
repeats = 2
[benchmark]
protocol = "learning-curve(per_class=[1, 2])"
[[benchmark.tasks]]
title = "Digits"
kind = "images"
dataset = "digits"
encoder = "raw"
"""


@pytest.mark.slow
def test_a_suite_file_defines_a_benchmark(cli):
    Path("mine.toml").write_text(BENCHMARK)
    for flags in ([], ["--dev"]):
        table = cli("run", "mine.toml", "--head", "probe", "--head", "nearest-mean", *flags)
        assert "8 trained" in table.stderr
        assert "The mine benchmark" in table.stdout and "nearest-mean" in table.stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(per_class=[1, 2])", "", "with its sizes"),
        ("[1, 2]", "['all']", "with its sizes"),
        ('encoder = "raw"', "", "needs the line encoder"),
        ("encoder", "encodr", "Did you mean 'encoder'"),
        ('"Digits"', '"images"', "title of its own"),
        ("repeats = 2", 'datasets = ["mnist"]', "leave out datasets"),
        ("[[benchmark.tasks]]", "[benchmark.tasks]", "[[benchmark.tasks]]"),
    ],
)
def test_a_mistake_in_a_benchmark_file_is_named(old, new, message, cli):
    Path("mine.toml").write_text(BENCHMARK.replace(old, new))
    assert message in cli("run", "mine.toml", status=2).stderr


def test_a_suite_that_is_typed_as_a_command_gets_the_right_one(cli):
    assert "`dataeff run assess`" in cli("assess", "-d", "t.csv", status=2).stderr
    assert 'Unknown command "asses"' in cli("asses", status=2).stderr
