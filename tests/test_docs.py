"""Follows the manual as a reader would: saves each named file, runs each `sh` block and reads its output."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from conftest import ROOT, shell, stored

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
WITH_COMMANDS = sorted(page for page in PAGES if "```sh\n" in page.read_text("utf-8"))


def output_of(command, cli):
    """A plain dataeff command runs in this process, which saves seconds."""
    words = shlex.split(command, comments=True)
    if words[0] == "dataeff" and "|" not in words:
        done = cli(*words[1:])
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = shell("bash", "-ec", command, env=os.environ | {"PATH": path})
    return f"{done.stderr}\n{done.stdout}"


def words_of(text):
    return set(re.findall(r"[A-Za-z_]{2,}", text))


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.name)
def test_the_code_on_a_page_runs_learns_and_prints_what_is_shown(page, cli):
    blocks = re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    commands = "".join(code for language, code in blocks if language == "sh")
    previous = None
    for language, code in blocks:
        if name := re.match(r"# (\w+\.\w+)\n", code):
            assert name[1] in commands, "a file that no command uses"
            Path(name[1]).write_text(code, "utf-8")
        elif language == "sh":
            *_, output = (output_of(line, cli) for line in code.replace("\\\n", "").splitlines())
        elif language == "text" and previous == "sh":
            # On another processor the figures differ, and with them a word or two of a verdict.
            assert len(words_of(code) - words_of(output)) <= len(words_of(code)) / 10, output
        previous = language
    best = {}
    for record in stored() if Path("results.json").exists() else []:
        assert record["status"] == "ok"
        for kind in ("dataset", "learner", "regularizer"):
            for name in record[kind]["name"].split("+"):
                best[name] = max(best.get(name, 0), record["metrics"]["accuracy"])
    assert all(accuracy > 0.5 for accuracy in best.values()), best
    runs = "\n".join(re.findall(r"dataeff run .*", commands.replace("\\\n", "")))
    assert set(re.findall(r" -[lr] '?([\w-]+)", runs)) <= best.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            plain = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
            assert anchor in plain or plain.count(anchor.removesuffix("-1")) > 1
