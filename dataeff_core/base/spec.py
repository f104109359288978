"""The text form of an entry, `name(key=value, ...)`. It is parsed, never evaluated."""

import ast
import itertools
import json
import math
import re
from collections.abc import Container, Mapping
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
_WORDS = {"true": True, "false": False}


@attrs.frozen
class Spec:
    name: str
    params: Mapping[str, Any] = attrs.Factory(dict)

    def parts(self) -> list["Spec"]:
        """Of entries that are combined, as in `a+b`. Their parameters are named `a.key`."""
        keys = {key: key.rpartition(".") for key in self.params}
        return [
            Spec(name, {own: self.params[key] for key, (owner, _, own) in keys.items() if owner == name})
            for name in self.name.split("+")
        ]

    def __str__(self) -> str:
        if "+" in self.name and any("." in key for key in self.params):
            return "+".join(map(str, self.parts()))
        inside = ", ".join(f"{key}={literal(value)}" for key, value in sorted(self.params.items()))
        return f"{self.name}({inside})" if inside else self.name


def tuned_values(value: Any) -> list[Any]:
    """The values of a `tune(...)`; none for any other value."""
    values = value.get(TUNE) if isinstance(value, dict) else None
    return values if isinstance(values, list) else []


def literal(value: Any) -> str:
    """A value as it is typed. Text gets double quotes, which survive single quotes in a shell."""
    if isinstance(value, str):
        return quoted(value)
    if values := tuned_values(value):
        return f"tune({', '.join(map(literal, values))})"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(literal, value))}]"
    return repr(value)


def parse(text: str, names: Container[str] = ()) -> list[Spec]:
    """One spec, or one for each combination of `grid(...)` values. Any of `names` is taken as it is."""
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
        options = _options(ast.parse(f"f({with_paths_escaped(rest)}", mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(
            f"Cannot read {text[:200]!r}: {reason}. Write name(key=value, ...), with numbers, "
            '"text", True, False, None, [lists], grid(...) or tune(...) as values.'
        ) from None
    count = math.prod(map(len, options.values()))
    if count > MAX_ENTRIES_PER_GRID:
        raise InputError(f"The grid of {name} has {count:,} entries; the limit is {MAX_ENTRIES_PER_GRID:,}.")
    combinations = itertools.product(*options.values())
    return [Spec(name.strip(), dict(zip(options, values, strict=True))) for values in combinations]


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


def _options(call: ast.expr) -> dict[str, list[Any]]:
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise ValueError("something follows the closing bracket")
    if call.args:
        raise ValueError(f"{ast.unparse(call.args[0])} has no parameter name")
    options: dict[str, list[Any]] = {}
    for keyword in call.keywords:
        if keyword.arg is None or keyword.arg in options:
            raise ValueError(f"{keyword.arg or '**'} is given twice or has no name")
        match keyword.value:
            case ast.Call(func=ast.Name(id="grid"), args=[_, *_] as values, keywords=[]):
                options[keyword.arg] = [_value(value) for value in values]
            case ast.Call(func=ast.Name(id="tune"), args=[_, *_] as values, keywords=[]):
                options[keyword.arg] = [{TUNE: [_value(value) for value in values]}]
            case single:
                options[keyword.arg] = [_value(single)]
    return options


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Name(id=word):  # shells strip quotes, so a bare word is text
            return _WORDS.get(word, word)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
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
