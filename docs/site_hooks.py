"""Adds the generated pages to the site, and makes MkDocs read Markdown as a git host does."""

import re
import string

import api_reference
import results_page
from generate import REFERENCE
from markdown import Extension
from mkdocs.structure.files import File

import dataeff_core as dataeff

# In the repository, these links lead to a note on how to build the page.
GENERATED_PAGES = {"index.md#api-reference": "api.md", "index.md#reference-results": "results.md"}


class EscapeAllPunctuation(Extension):
    """Generated tables escape signs such as `~`, before which MkDocs would show the backslash."""

    def extendMarkdown(self, md):
        md.ESCAPED_CHARS = list(string.punctuation)


def on_config(config):
    config.markdown_extensions.append(EscapeAllPunctuation())


def on_files(files, config):
    contents = {
        "api.md": api_reference.page(),
        "results.md": results_page.page(),
        "leaderboard.html": dataeff.leaderboard(**REFERENCE).render("html"),
    }
    for name, content in contents.items():
        files.append(File.generated(config, name, content=content))


def on_page_markdown(markdown, **_):
    return re.sub("|".join(GENERATED_PAGES), lambda link: GENERATED_PAGES[link[0]], markdown)
