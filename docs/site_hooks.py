"""Adds the generated pages to the site, and makes MkDocs read Markdown as a git host does."""

import logging
import re
import string
from functools import cache

import api_reference
import results_page
from generate import REFERENCE
from markdown import Extension
from mkdocs.structure.files import File

import dataeff_core as dataeff
from dataeff_core.base import notices

# In the repository, these links lead to a note on how to build the page.
GENERATED_PAGES = {"index.md#api-reference": "api.md", "index.md#reference-results": "results.md"}


class EscapeAllPunctuation(Extension):
    """Generated tables escape signs such as `~`, before which MkDocs would show the backslash."""

    def extendMarkdown(self, md):
        md.ESCAPED_CHARS = list(string.punctuation)


def on_config(config):
    config.markdown_extensions.append(EscapeAllPunctuation())


@cache  # `mkdocs serve` builds the site again after every edit
def generated_files():
    notices.setLevel(logging.ERROR)  # its advice on flags is for a terminal
    return {
        "api.md": api_reference.page(),
        "results.md": results_page.page(),
        "leaderboard.html": dataeff.leaderboard(**REFERENCE).render("html"),
    }


def on_files(files, config):
    for name, content in generated_files().items():
        files.append(File.generated(config, name, content=content))


def on_page_markdown(markdown, **_):
    return re.sub("|".join(GENERATED_PAGES), lambda link: GENERATED_PAGES[link[0]], markdown)
