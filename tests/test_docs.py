"""Follows the manual as a reader would: saves each named file, runs each `sh` block and reads its output."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from conftest import ROOT, shell, stored
from shown_output import missing_from

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
WITH_COMMANDS = sorted(page for page in PAGES if "```sh\n" in page.read_text("utf-8"))
TUTORIALS = sorted(ROOT.glob("docs/tutorial-*.md"))
PIP_INSTALL = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index"]


def code_blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def output_of(command, cli):
    """Run a command. What pip installs goes into a folder of the test's own."""
    words = shlex.split(command, comments=True)
    installed = Path("installed").resolve()
    if words[:3] == ["pip", "install", "-e"]:
        done = shell(*PIP_INSTALL, "--target", installed, *words[3:])
    elif words[0] == "dataeff" and "|" not in words and not installed.exists():
        done = cli(*words[1:])  # in this process, which saves seconds
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = shell("bash", "-ec", command, env=os.environ | {"PATH": path, "PYTHONPATH": str(installed)})
    return f"{done.stderr}\n{done.stdout}"


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.name)
def test_the_code_on_a_page_runs_learns_and_prints_what_is_shown(page, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    blocks = code_blocks(page)
    commands = "".join(code for language, code in blocks if language == "sh").replace("\\\n", "")
    previous = None
    for language, code in blocks:
        file_name = re.match(r"# (\w+\.\w+)\n", code)
        if file_name:
            assert file_name[1] in commands, "a file that no command uses"
            Path(file_name[1]).write_text(code, "utf-8")
        elif language == "sh":
            *_, output = (output_of(line, cli) for line in code.replace("\\\n", "").splitlines())
        elif language == "text" and previous == "sh":
            assert not missing_from(output, shown=code), output
        previous = language

    best = {}
    for record in stored() if Path("results.json").exists() else []:
        assert record["status"] == "ok"
        headline = record["metrics"].get("accuracy", record["metrics"][record["summary"]["metric"]])
        for kind in ("dataset", "learner", "regularizer"):
            for name in record[kind]["name"].split("+"):
                best[name] = max(best.get(name, 0), headline)
    assert all(score > 0.5 for score in best.values()), best
    runs = "\n".join(re.findall(r"dataeff run .*", commands))
    assert set(re.findall(r" -[lr] '?([\w-]+)", runs)) <= best.keys()


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_shows_no_output_that_is_not_checked(page):
    languages = [language for language, _ in code_blocks(page)]
    before_outputs = {languages[place - 1] for place, language in enumerate(languages) if language == "text"}
    assert before_outputs == {"sh"}


@pytest.mark.parametrize(
    ("shown", "is_found"),
    [
        ("1  probe  82.79 ±2.51*  0.4 s\n...\n6 trained, 0.9464", True),
        ("1 probe 82.9 ±2.40 12 s", True),
        ("1  probe  84.79 ±2.51*", False),
        ("1  kernel  82.79", False),
        ("7 trained", False),
        ("trained, 0.9064", False),
        ("6 trained\n...\n1  probe", False),
    ],
)
def test_shown_output_may_differ_only_in_times_and_rounding(shown, is_found):
    output = "1  probe  82.79 ±2.51*  0.4 s\n2  kernel  70.00 ±1.00  2 min\n6 trained, 0.9464"
    assert (not missing_from(output, shown=shown)) == is_found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
            assert anchor in anchors, f"{target}#{anchor}"
