"""Runs the docs as a reader would: saves each named file, and runs each `sh` block."""

import os
import re
import sys
from pathlib import Path

import pytest
from conftest import ROOT, shell, stored

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize(
    "page",
    ["plugins.md", "own-data.md", "running.md", "frozen.md", "protocols.md", "few-labels.md", "training.md"],
)
def test_the_code_on_a_page_runs_and_learns(page):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    commands = "".join(code for language, code in blocks if language == "sh")
    for language, code in blocks:
        if name := re.match(r"# (\w+\.\w+)\n", code):
            assert name[1] in commands, "a file that no command uses"
            Path(name[1]).write_text(code, "utf-8")
        elif language == "sh":
            assert shell("bash", "-ec", code, env=environment).stdout
    best = {}
    for record in stored():
        assert record["status"] == "ok"
        for kind in ("dataset", "learner", "regularizer"):
            for name in record[kind]["name"].split("+"):
                best[name] = max(best.get(name, 0), record["metrics"]["accuracy"])
    assert set(re.findall(r" -[dlr] '?([\w-]+)", commands)) <= best.keys() and min(best.values()) > 0.5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            plain = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
            assert anchor in plain or plain.count(anchor.removesuffix("-1")) > 1
