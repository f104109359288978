"""The commands for plugin authors."""

import shlex
from itertools import groupby
from pathlib import Path
from typing import Literal

from dataeff_authoring.scaffold import write_plugin
from dataeff_core.catalog import Catalog
from dataeff_core.cli import Plugins, show


def check(*names: str, plugins: Plugins = ()) -> int:
    """Test entries against the plugin contract, on tiny built-in data.

    Parameters
    ----------
    names
        The entries; by default those of the --plugin files, or else all.
    """
    from dataeff_authoring.checks import run_checks

    failed = 0
    for subject, group in groupby(run_checks(Catalog(plugins), names), lambda finding: finding.subject):
        findings = list(group)
        statuses = {finding.status for finding in findings}
        failed += "failed" in statuses
        verdict = "FAILED" if "failed" in statuses else "ok" if "passed" in statuses else "skipped"
        show(f"{verdict:8}{subject}")
        for finding in findings:
            if finding.status != "passed":
                show(f"        {finding.check}: {finding.message}")
    return 1 if failed else 0


def new_plugin(
    folder: Path,
    /,
    *,
    kind: Literal["learner", "head", "dataset", "regularizer", "protocol", "selector"] = "learner",
    target: Literal["class", "number", "tags"] = "class",
) -> None:
    """Write an installable plugin package, with a working entry named after the folder, and a test.

    Parameters
    ----------
    kind
        What the entry is. A head is a learner on the features of any encoder.
    target
        The kind of label that the entry is written for.
    """
    command = write_plugin(folder, kind, target)
    place = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    show(f"Wrote {folder}. Next:\n  pip install -e {place} pytest\n  pytest {place}\n  {command}")
