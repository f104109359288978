"""Runs the docs as a reader would: saves each named file, and runs each `sh` block."""

import os
import re
import sys
from pathlib import Path

import pytest
from conftest import ROOT, shell, stored

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("page", ["plugins.md", "own-data.md", "running.md"])
def test_the_code_on_a_page_runs(page):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL
    ):
        if name := re.match(r"# (\w+\.\w+)\n", code):
            Path(name[1]).write_text(code, "utf-8")
        elif language == "sh":
            shell("bash", "-ec", code, env=environment)
    assert {record["status"] for record in stored()} == {"ok"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
