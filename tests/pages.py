"""The web page as a tree of elements, for the tests that need no browser."""

import functools
import shlex
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

import dataeff_core as dataeff

SUBMIT = "https://example.org/pulls?a=1&b=2"
SOURCE = "dataeff @ git+https://example.org/dataeff"
_WITHOUT_END_TAG = {"meta", "link", "input", "wbr"}


@functools.cache
def shipped_leaderboard():
    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder, "empty.json")
        empty.touch()
        return dataeff.leaderboard(registry=empty, reference=True)


@functools.cache
def shipped_page():
    return shipped_leaderboard().render("html", submit_url=SUBMIT, install=SOURCE)


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, dict(attributes))
        if tag in _WITHOUT_END_TAG:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag

    def handle_data(self, data):
        self.tree.data(data)


@functools.cache
def tree_of(html):
    parser = _Parser()
    parser.feed(html)
    return parser.tree.close()


def of_class(element, name):
    return [each for each in element.iter() if name in each.get("class", "").split()]


def with_id(element, name):
    return element.find(f".//*[@id='{name}']")


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def commands_in(element):
    """Return the words of each command that an element prints."""
    blocks = [block for block in of_class(element, "command") if "citation" not in block.get("class")]
    return [shlex.split(line) for block in blocks for line in "".join(block.itertext()).splitlines()]
