"""The text form of an entry, `name(key=value, ...)`. It is parsed, never evaluated."""

import ast
import itertools
import json
import math
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Any

import attrs

from dataeff_core.base.errors import InputError
from dataeff_core.base.limits import MAX_ENTRIES_PER_GRID, MAX_TEXT_BYTES

# A drive, a dot, a tilde or a server, and then a backslash that no Python programmer would have meant.
_PATH_START = r"""(?:[A-Za-z]:|\.\.?|~|\\\\[\w.-]+)\\(?![\\"']|u[0-9a-f]{4})"""
_STRING = re.compile(rf"""([rR]?)(["'])({_PATH_START}.*?|(?:\\.?|[^\\])*?)(\2|\Z)""", re.DOTALL)
_NO_ESCAPE = re.compile(r"""\\(?![\nabfnrtv0-7"']|N\{|x(?i:[\da-f]{2})|u(?i:[\da-f]{4})|U(?i:[\da-f]{8}))""")
_BY_NUMBER = {json.dumps(char)[1:-1]: f"\\u{ord(char):04x}" for char in "\b\f\n\r\t"}


def quoted(text: str) -> str:
    """Put text in quotes, so that `parse` reads it back as the same text."""
    written = json.dumps(text, ensure_ascii=False)
    if re.match(_PATH_START, written[1:]):  # such as "Q:" before a line end
        return re.sub(r"\\.", lambda escape: _BY_NUMBER.get(escape[0], escape[0]), written)
    return written


def with_paths_escaped(source: str) -> str:
    r"""Double the backslashes of Windows paths, so that `"C:\new\scans"` means what it shows."""
    return _STRING.sub(_escaped, source)


def _escaped(string: re.Match[str]) -> str:
    raw, _, body, closed = string.groups()
    is_path = re.match(_PATH_START, body) or ("\\\\" not in body and _NO_ESCAPE.search(body))
    return string[0].replace("\\", "\\\\") if is_path and closed and not raw else string[0]


TUNE = "tune()"
"""`tune(1, 2)` is held as `{TUNE: [1, 2]}`, which is JSON."""
_HYPHEN = "\u01c0"
"""A letter that stands for the hyphen in a bare name while Python parses it."""
_BARE_NAME = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(?<![\w.])[A-Za-z_]\w*+(?:-\w+)+""")
_WORDS = {"true": True, "false": False}


@attrs.frozen
class Spec:
    """An entry with its parameters. Those of an entry inside it, such as a head, are named `head.key`."""

    name: str
    params: Mapping[str, Any] = attrs.Factory(dict)

    def parts(self) -> list["Spec"]:
        """Split entries that are combined, as in `a+b`. Their parameters are named `a.key`."""
        keys = {key: key.rpartition(".") for key in self.params}
        return [
            Spec(name, {own: self.params[key] for key, (owner, _, own) in keys.items() if owner == name})
            for name in self.name.split("+")
        ]

    def inner(self, key: str) -> dict[str, Any]:
        """Return the parameters of the entry that the parameter `key` names."""
        return {
            k.removeprefix(f"{key}."): value for k, value in self.params.items() if k.startswith(f"{key}.")
        }

    def holding(self, key: str, entry: "Spec") -> "Spec":
        """Return the spec with another entry as its parameter `key`."""
        kept = {k: value for k, value in self.params.items() if not k.startswith(f"{key}.")}
        return type(self)(self.name, kept | _nested(key, entry.name, entry.params))

    def __str__(self) -> str:
        if "+" in self.name and any(key.partition(".")[0] in self.name.split("+") for key in self.params):
            return "+".join(map(str, self.parts()))
        inside = ", ".join(
            f"{key}={Spec(value, self.inner(key)) if self.inner(key) else literal(value)}"
            for key, value in sorted(self.params.items())
            if "." not in key
        )
        return f"{self.name}({inside})" if inside else self.name


def _nested(key: str, name: str, params: Mapping[str, Any]) -> dict[str, Any]:
    return {key: name, **{f"{key}.{inner}": value for inner, value in params.items()}}


def tuned_values(value: Any) -> list[Any]:
    """The values of a `tune(...)`; none for any other value."""
    values = value.get(TUNE) if isinstance(value, dict) else None
    return values if isinstance(values, list) else []


def literal(value: Any) -> str:
    """Write a value as it is typed. Text gets double quotes, which survive single quotes in a shell."""
    if isinstance(value, str):
        return quoted(value)
    if values := tuned_values(value):
        return f"tune({', '.join(map(literal, values))})"
    if isinstance(value, list | tuple):
        return f"[{','.join(item if _is_entry(item) else literal(item) for item in value)}]"
    return repr(value)


def _is_entry(item: Any) -> bool:
    """Return whether an item of a list is an entry with parameters, which reads back without quotes."""
    if isinstance(item, str) and re.fullmatch(r"[\w-]+\(\w+=.+\)", item):
        with suppress(InputError):
            return parse(f"f(items=[{item}])")[0].params == {"items": [item]}
    return False


def parse(text: str, names: Container[str] = ()) -> list[Spec]:
    """Parse an entry into a spec for each combination of its grids. Any of `names` is taken as it is."""
    text = text.strip()
    if len(text) > MAX_TEXT_BYTES:
        raise InputError(f"An entry is longer than the limit of {MAX_TEXT_BYTES:,} characters.")
    if text in names:
        return [Spec(text)]
    head = text.partition("(")[0].strip()
    if not ("+" in head and head in names) and len(parts := split_outside_brackets(text, "+")) > 1:
        return _combined([parse(part, names) for part in parts])
    if "(" not in text:
        return [Spec(text)]
    name, _, rest = text.partition("(")
    try:
        source = _BARE_NAME.sub(
            lambda found: found[1] or found[0].replace("-", _HYPHEN), with_paths_escaped(rest)
        )
        call = ast.parse(f"f({source}", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise ValueError("something follows the closing bracket")
        return [Spec(name.strip(), params) for params in _settings(name, call)]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(
            f"Cannot read {text[:200]!r}: {reason}. Write name(key=value, ...), with numbers, "
            '"text", True, False, None, [lists], entries, grid(...) or tune(...) as values.'
        ) from None


def split_outside_brackets(text: str, sign: str) -> list[str]:
    depth, cuts = 0, [-1]
    for token in re.finditer(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[()+@]""", text):
        depth += (token[0] == "(") - (token[0] == ")")
        cuts += [token.start()] if token[0] == sign and not depth else []
    return [text[start + 1 : end].strip() for start, end in itertools.pairwise([*cuts, len(text)])]


def _combined(parts: list[list[Spec]]) -> list[Spec]:
    names = [specs[0].name for specs in parts]
    if len(set(names)) < len(names):
        raise InputError(f"{'+'.join(names)} names one entry twice.")
    if (count := math.prod(map(len, parts))) > MAX_ENTRIES_PER_GRID:
        raise InputError(f"The grids have {count:,} entries; the limit is {MAX_ENTRIES_PER_GRID:,}.")
    return [
        Spec(
            "+".join(names),
            {f"{spec.name}.{key}": value for spec in specs for key, value in spec.params.items()},
        )
        for specs in itertools.product(*parts)
    ]


def _settings(name: str, call: ast.Call) -> list[dict[str, Any]]:
    """Return the parameters of a call, once for each combination of its grids."""
    if call.args:
        raise ValueError(f"{ast.unparse(call.args[0]).replace(_HYPHEN, '-')} has no parameter name")
    options: dict[str, list[dict[str, Any]]] = {}
    for keyword in call.keywords:
        if keyword.arg is None or keyword.arg in options:
            raise ValueError(f"{keyword.arg or '**'} is given twice or has no name")
        options[keyword.arg] = _options(keyword.arg.replace(_HYPHEN, "-"), keyword.value)
    if (count := math.prod(map(len, options.values()))) > MAX_ENTRIES_PER_GRID:
        raise InputError(f"The grid of {name} has {count:,} entries; the limit is {MAX_ENTRIES_PER_GRID:,}.")
    return [
        {k: v for part in parts for k, v in part.items()} for parts in itertools.product(*options.values())
    ]


def _options(key: str, node: ast.expr, *, in_grid: bool = False) -> list[dict[str, Any]]:
    match node:
        case ast.Call(func=ast.Name(id="grid"), args=[_, *_] as values, keywords=[]) if not in_grid:
            return [option for value in values for option in _options(key, value, in_grid=True)]
        case ast.Call(func=ast.Name(id="tune"), args=[_, *_] as values, keywords=[]) if not in_grid:
            return [{key: {TUNE: [_single_value(value) for value in values]}}]
        case ast.Call(func=ast.Name(id=word), args=[]) if word not in ("grid", "tune"):
            name = word.replace(_HYPHEN, "-")
            return [_nested(key, name, params) for params in _settings(name, node)]
    return [{key: _value(node)}]


def _single_value(node: ast.expr) -> Any:
    """Read one value of a list or of `tune(...)`. An entry with parameters is held as its text."""
    [option, *more] = _options("value", node, in_grid=True)
    if more:
        raise ValueError("a list or a tune(...) cannot hold a grid")
    inner = Spec("", option).inner("value")
    return str(Spec(option["value"], inner)) if inner else option["value"]


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Name(id=word):  # shells strip quotes, so a bare word is text
            return _WORDS.get(word, word.replace(_HYPHEN, "-"))
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_single_value(item) for item in items]
        case ast.Dict(keys=keys, values=values) if all(keys):
            return {str(_value(k)): _value(v) for k, v in zip(keys, values, strict=True) if k}
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            value = ast.literal_eval(node)
            if value is None or isinstance(value, str):
                return value
            if isinstance(value, int) and abs(value) < 2**63:
                return value
            if isinstance(value, float) and math.isfinite(value):
                return value
    raise ValueError(f"{ast.unparse(node)[:80]} is not a plain value")
