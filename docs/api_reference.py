"""The API reference: each public name's signature and docstring, read from its source."""

import ast
import inspect
import subprocess
import sys
from collections import Counter

import dataeff_core
from dataeff_core import analysis, api, data, frozen, nn
from dataeff_core.planning.planner import Plan
from dataeff_own_data import LabellableData
from dataeff_own_data.applying import setting
from dataeff_registries.replay import Replay
from dataeff_reports.boards.forecast import Forecast
from dataeff_reports.boards.reproduction import Reproduced
from dataeff_reports.render.comparison import Comparison, Comparisons
from dataeff_reports.render.leaderboard import Leaderboard

INTRODUCTION = """\
# API reference

All names are in `dataeff_core`, unless their section names a toolkit. Results and keyword arguments need no
import. Wherever a function takes entries, you can give a text as on the command line, a list of such texts,
or `{"name": cls}`. [Run experiments](running.md#from-python) and [Write a plugin](plugins.md) have examples.\
"""
_FOR_USERS = (
    "dataeff_core.api",
    "dataeff_core.catalog",
    "dataeff_own_data",
    "dataeff_reports",
    "dataeff_authoring",
    "dataeff_registries",
)
# Of these toolkits' names, the others serve only the bundled plugins, and may change.
_KEPT = {
    analysis: (
        "Estimate Row Share Term Track Unsupported curve_of fit_power_law level_among measure spec_of "
        "tracks_of"
    ),
}
_TELLING_DECORATORS = ("property", "classmethod", "staticmethod", "contextmanager")
_BETWEEN = "\n# next\n"


def exported(module):
    """Its functions and classes. Type aliases and constants have no docstring to show."""
    found = (getattr(module, name) for name in _KEPT.get(module, "").split() or module.__all__)
    return [
        x
        for x in dict.fromkeys(filter(callable, found))
        if inspect.isroutine(x) or inspect.isclass(x)
        if "dataeff" in x.__module__
    ]


def sections():
    core = exported(dataeff_core)
    for_users = [x for x in core if x.__module__.startswith(_FOR_USERS)]
    results = [
        *(x for x in for_users if inspect.isclass(x) and x is not dataeff_core.Scope),
        Plan,
        Leaderboard,
        Comparisons,
        Comparison,
        Forecast,
        Reproduced,
        Replay,
    ]
    return {
        "Functions": list(filter(inspect.isfunction, for_users)),
        "Their keyword arguments": [api.Work, dataeff_core.Scope, setting.FitOptions],
        "Their results": results,
        "For plugins": [x for x in core if x not in for_users] + [LabellableData],
        **{
            f"`{kit.__name__}`": [x for x in exported(kit) if x not in core]
            for kit in (nn, data, frozen, analysis)
        },
    }


def _with_default_alone(field):
    call = field.value
    if isinstance(call, ast.Call) and ast.unparse(call.func) in ("attrs.field", "_trait"):
        options = {keyword.arg: keyword.value for keyword in call.keywords}
        made = options.get("factory") and ast.Call(options["factory"], [], [])
        field.value = options.get("default") or made or next(iter(call.args), None)
    if field.value and ast.unparse(field.value).startswith(("attrs.Factory", "_")):
        field.value = ast.Constant(...)
    return field


def _stub(node, *, with_docstring):
    """The definition without its code and its private members."""
    body = node.body[:1] if with_docstring and ast.get_docstring(node) else []
    if isinstance(node, ast.ClassDef):
        for member, after in zip(node.body, [*node.body[1:], None], strict=True):
            if isinstance(member, ast.AnnAssign) and not member.target.id.startswith("_"):
                body += [_with_default_alone(member), *[after] * isinstance(after, ast.Expr)]
            elif isinstance(member, ast.FunctionDef) and (member.name[0] != "_" or member.name == "__init__"):
                body.append(_stub(member, with_docstring=True))
    node.body = body or [ast.Expr(ast.Constant(...))]
    node.decorator_list = [d for d in node.decorator_list if ast.unparse(d) in _TELLING_DECORATORS]
    return node


def _formatted(sources):
    command = [
        sys.executable,
        "-m",
        "ruff",
        "format",
        "--isolated",
        "--line-length=110",
        "--stdin-filename=a.pyi",
    ]
    found = subprocess.run(
        command, input=_BETWEEN.join(sources), capture_output=True, check=True, encoding="utf-8"
    )
    return [part.strip() for part in found.stdout.split(_BETWEEN)]


def page():
    index, bodies, anchors = [], [], Counter()
    for title, things in sections().items():
        nodes, links = [ast.parse(inspect.getsource(thing)).body[0] for thing in things], []
        texts = list(map(ast.get_docstring, nodes))
        stubs = _formatted(ast.unparse(_stub(node, with_docstring=False)) for node in nodes)
        bodies.append(f"## {title}")
        for node, text, stub in zip(nodes, texts, stubs, strict=True):
            if not text:
                raise ValueError(f"{node.name} is public, and needs a docstring.")
            earlier = anchors[anchor := node.name.lower()]  # `Plan` after `plan` gets a number
            anchors[anchor] += 1
            links.append(f"[`{node.name}`](#{anchor}{f'_{earlier}' if earlier else ''})")
            bodies.append(f"### `{node.name}`\n\n{text}\n\n```pyi\n{stub}\n```")
        index.append(f"- **{title}:** {', '.join(links)}")
    return "\n\n".join([INTRODUCTION, "\n".join(index), *bodies])
