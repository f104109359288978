"""Follows "Take part", and then every command that the page prints."""

import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import DATAEFF, shell, stored, write
from pages import SOURCE, commands_in, of_class, shipped_leaderboard, shipped_page, text_of, tree_of, with_id
from PIL import Image

import dataeff_core as dataeff
from dataeff_core import api
from dataeff_core.analysis import key_of
from dataeff_core.catalog import Catalog, as_dataset
from dataeff_core.planning import method_obstacle

pytestmark = pytest.mark.slow
PIP_INSTALL = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index"]
LISTS = {
    "-d": "datasets",
    "-l": "learners",
    "-r": "regularizers",
    "-p": "protocols",
    "-s": "selectors",
    "--selector": "selectors",
    "--head": "heads",
}


def make_own_files(target="class"):
    """Write the files that the page's commands name, as it describes them."""
    random = np.random.RandomState(0)
    for number in range(12):
        folder = Path("my-images", ("cat", "dog", "")[number % 3])
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.randint(0, 256, (28, 28), np.uint8)).save(folder / f"{number}.png")
    labels = {"class": ["cat", "dog"], "number": ["1.5", "2.25", "4.0"], "tags": ["cat", "cat;dog", "dog"]}[
        target
    ]
    cells = [labels[row % len(labels)] if row < 18 else "" for row in range(60)]
    rows = [f"{random.randn():.3f},{random.randn():.3f},{cell}" for cell in cells]
    write("my-table.csv", "\n".join(["height,weight,label", *rows]))
    texts = [f"the pet in room {row} is asleep on the sofa again,{cell}" for row, cell in enumerate(cells)]
    write("my-texts.csv", "\n".join(["text,label", *texts]))
    write("classes.csv", "label\ncat\ndog\n")


def test_a_visitor_follows_take_part_and_runs_every_command_of_a_small_page(cli):
    curve = "learning-curve(per_class=[2, 5])"
    cli("run", "-d", "digits", "-l", "logistic", "-l", "nearest-neighbour", "-p", curve, "--repeats", 3)
    page = tree_of(cli("leaderboard", "--format", "html").stdout)
    published = {record["id"]: record["metrics"] for record in stored()}
    Path("results.json").unlink()

    _, make, install, run, rank = commands_in(with_id(page, "take-part"))
    cli(*make[1:])
    assert install[:3] == ["pip", "install", "-e"]
    shell(*PIP_INSTALL, "--target", "site", install[3])
    shell(*DATAEFF, *run[1:], "--in-process", env=os.environ | {"PYTHONPATH": "site"})
    assert commands_in(of_class(page, "enter")[0]) == [run]
    for card in of_class(page, "card"):
        for words in commands_in(card):
            cli(*words[1:])
    assert published.items() <= {record["id"]: record["metrics"] for record in stored()}.items()
    table = cli(*rank[1:]).stdout
    assert all(name in table for name in ("my-learner", "logistic", "nearest-neighbour"))

    make_own_files()
    [predict] = commands_in(with_id(page, "what-to-use"))
    cli(*predict[1:])
    assert len(Path("predictions.csv").read_text().splitlines()) == 1 + 4


def planned(words):
    """Return the trials of a `dataeff run` command. It skips the command line, which takes far longer."""
    assert words[:2] == ["dataeff", "run"]
    flags = words[2:]
    suite = None if flags[0].startswith("-") else flags.pop(0)
    work = {}
    for flag, value in zip(flags[::2], flags[1::2], strict=True):
        if flag in LISTS:
            work.setdefault(LISTS[flag], []).append(value)
        else:
            work[flag.removeprefix("--")] = int(value)
    return dataeff.plan(suite, **work).trials


def key_without_data(identity):
    """Return what tells a trial from others, without the fingerprint, for which the data must be there."""
    return key_of({**identity, "fingerprint": None})


def keys_of(trials):
    identities = {
        combination: combination.identity() for combination in {trial.combination for trial in trials}
    }
    return {
        key_without_data(identities[t.combination] | {"point": t.point, "seed": t.seed, "repeat": t.repeat})
        for t in trials
    }


def test_the_commands_of_each_shipped_row_plan_exactly_its_trials(monkeypatch):
    shipped = shipped_leaderboard()
    boards = [*shipped.scoreboards, *shipped.overviews, *shipped.boards]
    rows = {
        frozenset(key_without_data(record["identity"]) for record in standing.row.records)
        for board in boards
        for standing in board.standings
    }
    catalog = Catalog()
    monkeypatch.setattr(api, "Catalog", lambda plugins: catalog)
    plans, found = {}, set()
    for card in of_class(tree_of(shipped_page()), "card"):
        commands = list(map(tuple, commands_in(card)))
        plans |= {words: keys_of(planned(list(words))) for words in commands if words not in plans}
        trials = frozenset().union(*(plans[words] for words in commands))
        assert trials in rows, list(map(shlex.join, commands))
        found.add(trials)
    assert found == rows


def test_take_part_makes_every_entry_that_the_shipped_page_tells_a_visitor_to_run(cli, monkeypatch):
    page = tree_of(shipped_page())
    install, *steps = commands_in(with_id(page, "take-part"))
    assert install == ["pip", "install", SOURCE]
    plugins = []
    for make, install in zip(steps[0::4], steps[1::4], strict=True):
        cli(*make[1:])
        [source] = Path(install[-1]).glob("src/*/__init__.py")
        plugins.append(source.rename(f"{source.parent.name}.py"))  # in place of installing the package
    catalog = Catalog(plugins)
    monkeypatch.setattr(api, "Catalog", lambda plugins: catalog)
    entering = [words for part in of_class(page, "enter") for words in commands_in(part)]
    assert len(entering) > 50 and all(run in entering for run in steps[2::4])
    for words in entering:
        assert all("my-" in str(trial.combination.method) for trial in planned(words)), words


def test_the_shipped_pages_other_commands_show_what_it_says(cli):
    page = tree_of(shipped_page())
    for part in of_class(page, "left-out"):
        [words] = commands_in(part)
        shown = cli(*words[1:], "--format", "csv").stdout.replace('""', '"')
        names = text_of(of_class(part, "notes")[0]).rpartition(". This")[0].split("; ")
        assert all(name.split(" at ")[0] in shown for name in names)
    suites = Catalog().suites
    for section in of_class(page, "benchmark"):
        [words] = commands_in(of_class(section, "tasks")[0])
        assert words[:2] + words[3:] == ["dataeff", "leaderboard", "--reference", "--tasks"]
        assert suites[words[2]].benchmark
    [words] = commands_in(of_class(with_id(page, "score-standard"), "tasks")[0])
    assert cli(*words[1:]).stdout.count("laplacianshot") > 12


def test_the_shipped_answers_commands_fit_the_files_that_they_describe(cli):
    """Those that need no pre-trained model also run."""
    catalog = Catalog()
    [no_regularizer] = catalog.choose("regularizer", "none")
    commands = dict.fromkeys(map(tuple, commands_in(with_id(tree_of(shipped_page()), "what-to-use"))))
    for words in commands:
        flags = dict(zip(words[2::2], words[3::2], strict=True))
        make_own_files(next((target for target in ("number", "tags") if target in flags["-d"]), "class"))
        [dataset] = catalog.choose("dataset", as_dataset(catalog, flags["-d"]))
        info = dataset.instance.load().info()
        [learner] = catalog.choose("learner", flags["-l"])
        assert info.n_unlabelled and method_obstacle(learner, no_regularizer, info) is None, words
        if not learner.traits.pretrained:
            cli(*words[1:])
            assert len(Path(flags["--out"]).read_text().splitlines()) > 10
            Path(flags["--out"]).unlink()
