"""Which trials the registry cannot answer."""

import functools
from collections.abc import Mapping

from dataeff_core.base.errors import notices
from dataeff_core.planning.trial import Combination, Trial
from dataeff_core.store.record import Record


def not_done(trials: list[Trial], stored: Mapping[str, Record]) -> list[Trial]:
    """Failed trials are retried, and so are those whose plugin file or script has changed."""
    pending = []
    remarks: dict[str, None] = {}
    sources_of = functools.cache(Combination.sources)
    for trial in trials:
        record, entries = stored.get(trial.id), trial.combination
        if record is None or record["status"] != "ok":
            pending.append(trial)
            continue
        now, then = sources_of(entries), record["provenance"]["sources"]
        changed = {key for key in {*now, *then} if now.get(key) not in ("", then.get(key))}
        origins = {kind: choice.entry.origin for kind, choice in entries.choices.items()}
        if any(key not in origins or not origins[key].installed for key in changed):
            pending.append(trial)
            continue
        for kind, origin in origins.items():
            if kind in changed and not origin.bundled:
                remarks[f"The source of {origin.package} has changed, and its revision has not"] = None
            for doubt in origin.doubts:
                remarks[f"A change to {doubt} would go unnoticed"] = None
    for remark in remarks:
        notices.warning("%s. The finished trials are kept; --force runs them again.", remark)
    return pending
