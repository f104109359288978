"""The commands that unite, verify and prune registries."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dataeff_core import InputError, Record
from dataeff_core.base import notices, printable
from dataeff_core.catalog import Catalog
from dataeff_core.cli import Device, Jobs, Plugins, RegistryFile, show
from dataeff_core.execution import RunOptions
from dataeff_core.store import DEFAULT_REGISTRY, Registry, describe, method_of, spec_of
from dataeff_registries import merge as merging
from dataeff_registries.verify import RerunResult, note_reruns, rerun_trials, sample_of
from dataeff_reports.records.scope import ALL_RESULTS, EVERYTHING, Filters, Results, Scope
from dataeff_reports.records.selection import Selection

Tolerance = Annotated[
    float, Parameter(help="The largest difference in a metric that counts as the same result.")
]


def merge(
    files: list[Path],
    /,
    *,
    registry: RegistryFile = DEFAULT_REGISTRY,
    tolerance: Tolerance = merging.TOLERANCE,
    contributor: str | None = None,
    plugins: Plugins = (),
) -> int:
    """Add the records of other registries to this one. If any results conflict, nothing is merged.

    Parameters
    ----------
    contributor
        Who is credited with the results that are new.
    """
    try:
        added, replaced, total = merging.merge(Registry(registry), files, tolerance, contributor)
    except merging.Conflict as conflict:
        show(
            f"{conflict}\nRemove the wrong ones with `dataeff remove --id`, or raise --tolerance.",
            file=sys.stderr,
        )
        return 1
    show(f"Added {added} records and replaced {replaced}; {registry} now holds {total}.")
    _name_what_does_not_count(Scope(registry=registry, plugins=plugins))
    return 0


def _name_what_does_not_count(scope: Scope) -> None:
    from dataeff_reports.api import what_does_not_count

    for sentence in what_does_not_count(**scope):
        show(sentence)


def verify(
    *,
    results: Results = ALL_RESULTS,
    rerun: int = 0,
    seed: int | None = None,
    tolerance: Tolerance = merging.TOLERANCE,
    jobs: Jobs = None,
    device: Device = "cpu",
) -> int:
    """Check every record's schema and id, and retrain a sample if asked.

    Parameters
    ----------
    rerun
        How many trials of each contributor to retrain. The registry notes what came of each.
    seed
        Fixes the sample, which is otherwise new each time.
    """
    merging.check_tolerance(tolerance)
    if rerun < 0:
        raise InputError(f"--rerun must be 0 or more, not {rerun}.")
    if not results.reference and not Registry(results.registry).exists():
        raise InputError(
            f"There is no registry {results.registry}. Name one with --registry, or add --reference."
        )
    records = Selection(**results.scope()).requested()
    flaws = merging.flaws(records)
    show("\n".join([*flaws, f"{len(records)} records checked, {len(flaws)} flawed."]))
    if flaws:
        return 1
    _name_what_does_not_count(results.scope())
    if not rerun:
        return 0
    catalog = Catalog(results.plugins)
    reruns = []
    for each in rerun_trials(
        catalog,
        sample_of(records, count=rerun, seed=seed),
        tolerance=tolerance,
        options=RunOptions(jobs=jobs, device=device),
        given={"dataset": results.datasets[0]} if len(results.datasets) == 1 else {},
    ):
        reruns.append(each)
        show(f"{each.status}: {each.record['id'][:12]} ({describe(each.record)}): {each.detail}")
    return _conclude(reruns, catalog, Registry(results.registry))


def _conclude(reruns: Sequence[RerunResult], catalog: Catalog, registry: Registry) -> int:
    """Note and count what the reruns found, and return the exit status."""
    unverified = [each.record for each in reruns if each.status == "unverified"]
    for package, source in _missing_packages(catalog, unverified):
        show(printable(f"The package {package} is missing. Its records say to install it from: {source}"))
    has_verified_any = len(unverified) < len(reruns)
    if has_verified_any and registry.exists():
        try:
            n_noted = note_reruns(registry, reruns)
        except InputError as error:
            notices.warning("The verdicts are not noted. %s", error)
        else:
            if n_noted:
                show(f"Noted {n_noted} of them in {registry.path}.", file=sys.stderr)
    counts = Counter(each.status for each in reruns)
    summary = ", ".join(f"{count} {status}" for status, count in counts.items())
    show(f"Rerun: {summary or 'nothing'}.")
    if not has_verified_any:
        show("Nothing could be verified. Install the plugins and the data, or name them.", file=sys.stderr)
    return 0 if counts["same"] and not counts["differs"] else 1


def _missing_packages(catalog: Catalog, records: Iterable[Record]) -> list[tuple[str, str]]:
    """Return the packages that give no entry here, each with where the records say that it comes from."""
    here = {entry.origin.package for entries in catalog.entries.values() for entry in entries.values()}
    named = {pair for record in records for pair in record["provenance"].get("install_from", {}).items()}
    return sorted((package, source) for package, source in named if package not in here)


def _group(record: Record) -> str:
    """Two folders may have one name, so their data's fingerprint is shown."""
    data = f" [data {record['identity']['fingerprint'][:8]}]" if record["dataset"].get("paths") else ""
    return printable(
        f"{method_of(record)} on {spec_of(record, 'dataset')}{data}, {spec_of(record, 'protocol')}"
    )


def remove(
    *,
    filters: Filters = EVERYTHING,
    ids: Annotated[tuple[str, ...], Parameter("--id", show_default=False)] = (),
    revision: str | None = None,
    failed: bool = False,
    yes: Annotated[bool, Parameter(["--yes", "-y"])] = False,
    dry_run: bool = False,
) -> None:
    """Delete the records that match all filters, after showing them.

    Parameters
    ----------
    ids
        A record's id, or its beginning.
    revision
        Only this revision of the learner that -l names.
    failed
        Only failed trials.
    yes
        Do not ask.
    dry_run
        Only show what would go.
    """
    if not all(map(str.strip, ids)):
        raise InputError("An --id is empty, which would match every record. Nothing was removed.")
    if not (ids or failed or filters != Filters(registry=filters.registry)):
        raise InputError("Say what to remove, with -d, -l, -r, -p, -s, --id or --failed.")
    doomed = [
        record
        for record in Selection(**filters.scope()).requested()
        if (not ids or record["id"].startswith(ids))
        and (not failed or record["status"] != "ok")
        and revision in (None, str(record["identity"]["learner"]["revision"]))
    ]
    groups = Counter(map(_group, doomed))
    for name, count in sorted(groups.items()):
        show(f"{count:6}  {name}")
    show(f"{len(doomed)} records match.")
    if dry_run or not doomed:
        return
    if not yes:
        show(f"Remove them from {filters.registry}? [y/N] ", end="", file=sys.stderr)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("Nothing was removed. Answer y, or add --yes.")
    with Registry(filters.registry).editing(deep=False) as records:
        # A trial that was run again meanwhile is not the one that was shown.
        removed = [records.pop(record["id"]) for record in doomed if records.get(record["id"]) == record]
    show(f"Removed {len(removed)} records.")
