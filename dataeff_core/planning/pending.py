"""Which trials the registry cannot answer."""

import functools
from collections.abc import Mapping

from dataeff_core.base.errors import notices
from dataeff_core.planning.trial import Combination, Trial
from dataeff_core.store.record import Record


def not_done(trials: list[Trial], stored: Mapping[str, Record]) -> list[Trial]:
    """Failed trials are retried, and so are those whose plugin file or script has changed."""
    remarks: dict[str, None] = {}

    @functools.cache
    def is_current(entries: Combination, recorded: tuple[tuple[str, str], ...]) -> bool:
        now, then = entries.sources(), dict(recorded)
        changed = {key for key in {*now, *then} if now.get(key) not in ("", then.get(key))}
        origins = {kind: choice.entry.origin for kind, choice in entries.choices.items()}
        if any(key not in origins or not origins[key].installed for key in changed):
            return False
        for kind, origin in origins.items():
            if kind in changed and not origin.bundled:
                remarks[f"The source of {origin.package} has changed, and its revision has not"] = None
            for doubt in origin.doubts:
                remarks[f"A change to {doubt} would go unnoticed"] = None
        return True

    pending = [
        trial
        for trial in trials
        if not (record := stored.get(trial.id))
        or record["status"] != "ok"
        or not is_current(trial.combination, tuple(record["provenance"]["sources"].items()))
    ]
    for remark in remarks:
        notices.warning("%s. The finished trials are kept; --force runs them again.", remark)
    return pending
