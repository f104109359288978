"""The `list` command."""

import json as json_module
import shutil
import textwrap
from typing import Any, Literal

import attrs

from dataeff_core.base import literal, plain
from dataeff_core.catalog import Catalog, Entry, parameters
from dataeff_core.cli import Json, Plugins, show

Section = Literal[
    "datasets", "learners", "heads", "regularizers", "protocols", "selectors", "suites", "plugins"
]


def list_entries(what: Section | None = None, /, *, json: Json = False, plugins: Plugins = ()) -> None:
    """List what is registered, with summaries, parameters and defaults."""
    sections = _sections(Catalog(plugins))
    if json:
        show(json_module.dumps(sections[what] if what else sections, indent=2))
        return
    width = shutil.get_terminal_size((110, 24)).columns
    titles = [what] if what else [title for title in sections if title != "heads"]  # heads are learners too
    for title in titles:
        show(title.upper())
        for item in sections[title]:
            settings = ", ".join(
                f"{name}={'<required>' if p['required'] else literal(p['default'])}"
                for name, p in item.get("parameters", {}).items()
            )
            heading = item["name"] + (f"({settings})" if settings else "")
            for text, indent, hanging in ((heading, 2, 4), (item["summary"], 6, 6)):
                margins = {"initial_indent": " " * indent, "subsequent_indent": " " * hanging}
                show(textwrap.fill(text, width, break_on_hyphens=False, **margins))  # type: ignore[arg-type]
        show()


def _sections(catalog: Catalog) -> dict[str, list[dict[str, Any]]]:
    sections = {
        f"{kind}s": [_entry(entries[name]) for name in sorted(entries)]
        for kind, entries in catalog.entries.items()
    }
    sections["heads"] = [_entry(entry) for _, entry in sorted(catalog.heads().items())]
    sections["suites"] = [
        {"name": name, "summary": suite.summary, "blocks": [attrs.asdict(block) for block in suite.blocks]}
        for name, suite in sorted(catalog.suites.items())
    ]
    sections["plugins"] = [
        {
            "name": plugin.name,
            "version": plugin.origin.version,
            "summary": " ".join(
                [", ".join(plugin.provides), *(f"Problem: {p}" for p in plugin.problems)]
            ).strip(),
            "provides": plugin.provides,
            "problems": plugin.problems,
        }
        for plugin in catalog.plugins
    ]
    return sections


def _entry(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.name,
        "package": entry.origin.module,
        "summary": entry.summary,
        "parameters": {
            name: {
                "type": p.type_name,
                "required": p.required,
                "default": None if p.required else plain(p.default),
            }
            for name, p in parameters(entry.cls).items()
        },
    }
