"""Reads a suite from TOML."""

import tomllib
from pathlib import Path
from typing import Any

import attrs

from dataeff_core.base.errors import InputError, unknown
from dataeff_core.base.limits import MAX_TEXT_BYTES
from dataeff_core.base.spec import Spec, parse
from dataeff_core.contract.suite import Benchmark, BenchmarkTask, Block, Suite


def read_suite(path: str | Path) -> Suite:
    """Read a suite from a TOML file.

    Keys at the top are defaults for each `[[blocks]]`, or are the only block. A `[benchmark]` makes its own.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_TEXT_BYTES:,} bytes.")
        return _structure(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.stem)
    except UnicodeDecodeError:
        raise InputError(f"Cannot read the suite {path}: save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError, InputError) as error:
        raise InputError(f"Cannot read the suite {path}: {error}") from None


def _structure(top: dict[str, Any], name: str) -> Suite:
    block_keys = list(attrs.fields_dict(Block))
    _require_keys(top, [*block_keys, "summary", "blocks", "benchmark"])
    summary = str(top.pop("summary", ""))
    if "benchmark" in top:
        return _benchmark_suite(summary, top.pop("benchmark"), top, name)
    tables = _tables(top.pop("blocks", [{}]), "blocks", block_keys)
    return Suite(summary, tuple(Block(**top | table) for table in tables))


def _benchmark_suite(summary: str, table: Any, top: dict[str, Any], name: str) -> Suite:
    """Return the suite of a `[benchmark]`, with a block for each task."""
    if not isinstance(table, dict):
        raise InputError("start the benchmark with the line [benchmark].")
    _require_keys(table, ["name", "version", "protocol", "baseline", "tasks"])
    needless = top.keys() & {"blocks", "datasets", "protocols"}
    if needless:
        key = min(needless)
        raise InputError(f"a benchmark makes its blocks from its tasks and its protocol, so leave out {key}.")
    task_tables = _tables(table.pop("tasks", []), "benchmark.tasks", list(attrs.fields_dict(BenchmarkTask)))
    tasks = tuple(map(_task, task_tables))
    names = [*(task.title for task in tasks), *{task.kind for task in tasks}, "score"]
    if len(set(names)) < len(names):
        raise InputError('each task needs a title of its own, which is neither a kind nor "score".')

    protocol = str(table.pop("protocol", ""))
    [spec, *more] = parse(protocol)
    lists = [key for key, value in spec.params.items() if isinstance(value, list)]
    sizes = spec.params[lists[0]] if len(lists) == 1 and not more else []
    if not all(type(size) is int for size in sizes) or not any(sizes):
        raise InputError('give one protocol with its sizes, as in "standard-curve(per_class=[1, 4, 16])".')
    benchmark = Benchmark(
        name=str(table.get("name", name)),
        version=table.get("version", 1),
        tasks=tasks,
        protocol=str(Spec(spec.name, {key: spec.params[key] for key in spec.params if key not in lists})),
        sizes=tuple(sorted(set(sizes) - {0})),
        baseline=str(table.get("baseline", attrs.fields(Benchmark).baseline.default)),
    )
    top.setdefault("repeats", 5)
    blocks = []
    for task in tasks:
        entries: dict[str, Any] = {"datasets": task.dataset, "learners": task.encoder, "protocols": protocol}
        blocks.append(Block(**entries | top))
    return Suite(summary, blocks, benchmark=benchmark)


def _task(table: dict[str, Any]) -> BenchmarkTask:
    for key in ("title", "kind", "dataset", "encoder"):
        if not isinstance(table.get(key), str):
            raise InputError(f'each task needs the line {key} = "...".')
    return BenchmarkTask(**table)


def _tables(value: Any, name: str, keys: list[str]) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not value or not all(isinstance(table, dict) for table in value):
        raise InputError(f"start each of the {name.rpartition('.')[2]} with the line [[{name}]].")
    for table in value:
        _require_keys(table, keys)
    return value


def _require_keys(table: dict[str, Any], valid: list[str]) -> None:
    for key in table:
        if key not in valid:
            raise unknown("key", key, valid)
