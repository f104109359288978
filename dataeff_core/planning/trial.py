"""One trial: what identifies it, and the record that its outcome becomes."""

import datetime
import os
import re
from typing import Any, cast

import attrs

from dataeff_core.base.values import plain
from dataeff_core.catalog.entries import Choice
from dataeff_core.contract.protocol import Point, point_keys
from dataeff_core.contract.targets import CLASS, Target
from dataeff_core.contract.traits import joint_pretraining
from dataeff_core.store.naming import method_text
from dataeff_core.store.record import DEFAULTS, Record, Sampling

_ABSOLUTE_FOLDERS = re.compile(
    r"""(?<=["'])(?:[A-Za-z]:)?[/\\][^"'\n]*[/\\]|(?<![\w./\\:])(?:[A-Za-z]:)?[/\\](?:[^\s"'/\\]+[/\\]+)+"""
)


@attrs.frozen(eq=False)
class Combination:
    """The entries of a trial, and the fingerprint of its data. The default selector is None."""

    dataset: Choice
    learner: Choice
    regularizer: Choice
    protocol: Choice
    fingerprint: str | None
    selector: Choice | None = None
    target: Target = attrs.field(default=CLASS, kw_only=True)

    @property
    def choices(self) -> dict[str, Choice]:
        entries = self.dataset, self.learner, self.regularizer, self.protocol, self.selector
        return {choice.entry.kind: choice for choice in entries if choice}

    @property
    def method(self) -> str:
        return method_text(
            str(self.learner), str(self.regularizer), str(self.selector or DEFAULTS["selector"])
        )

    @property
    def pretrained(self) -> bool | str:
        return joint_pretraining([choice.traits for choice in self.choices.values()])

    @property
    def uses_unlabelled(self) -> bool:
        return any(choice.uses_unlabelled for choice in self.choices.values())

    def identity(self) -> dict[str, Any]:
        return {kind: c.identity for kind, c in self.choices.items()} | {"fingerprint": self.fingerprint}

    def sources(self) -> dict[str, str]:
        return {kind: choice.entry.origin.digest for kind, choice in self.choices.items()} | {
            f"{kind}.{name}": digest for kind, c in self.choices.items() for name, digest in c.folders.items()
        }

    def summary(self) -> dict[str, Any]:
        """Return the protocol's summary on this kind of label, as a record stores it."""
        on_target = self.target.summary(self.protocol.traits.summary)
        summary = plain(attrs.asdict(on_target, filter=lambda field, _: field.name != "by_item"))
        optional = ("axis_unit", "metrics", "pool", "conditions", "episodic")
        stated = {key: value for key, value in summary.items() if value or key not in optional}
        if self.target != CLASS:
            stated["target"] = str(self.target)
        return {**stated, "points": point_keys(self.protocol.entry.cls)}

    def __str__(self) -> str:
        return f"{self.method} on {self.dataset}, {self.protocol}"


@attrs.frozen(kw_only=True)
class Outcome:
    """What a worker sends back."""

    metrics: dict[str, float] = attrs.Factory(dict)
    traces: dict[str, list[float]] = attrs.Factory(dict)
    draw: str | None = None
    n_train: int = 0
    n_validation: int = 0
    n_test: int = 0
    seconds: float = 0.0
    error: dict[str, str] | None = None
    environment: dict[str, str] = attrs.Factory(dict)
    sampling: Sampling | None = None
    tuned: dict[str, Any] = attrs.Factory(dict)
    n_unlabelled: int = 0
    shared_seconds: float = 0.0
    encoding_seconds: float = 0.0
    cpu_seconds: float = 0.0
    waited_seconds: float = 0.0
    pretrained: bool | str = False
    """The pre-training that dataeff saw in use, whatever the entries declare."""

    @classmethod
    def failure(cls, kind: str, message: str, seconds: float = 0.0) -> "Outcome":
        return cls(error={"kind": kind, "message": message, "traceback": ""}, seconds=seconds)


@attrs.frozen(eq=False)
class Trial:
    id: str
    combination: Combination
    point: Point
    seed: int
    repeat: int
    forced_by: str = ""
    """Names the run, if that is to compute cached features again."""

    def record(self, outcome: Outcome) -> Record:
        entries = self.combination
        learner = entries.learner.entry
        origins = [origin for choice in entries.choices.values() for origin in choice.origins]
        places = {origin.package: origin.install_from for origin in origins if origin.install_from}
        third_party = [kind for kind, choice in entries.choices.items() if choice.entry.origin.is_third_party]
        place = {"point": self.point, "seed": self.seed, "repeat": self.repeat}
        found = attrs.asdict(outcome, recurse=False, filter=lambda field, _: field.name != "environment")
        found["uses_unlabelled"] = outcome.n_unlabelled > 0 and entries.uses_unlabelled
        found["transductive"] = entries.learner.traits.transductive
        found["uses_class_names"] = entries.learner.traits.uses_class_names
        record = {
            "id": self.id,
            "status": "failed" if outcome.error else "ok",
            **{kind: choice.stored for kind, choice in entries.choices.items()},
            **place,
            **{key: value for key, value in found.items() if value or key in Record.__required_keys__},
            "error": outcome.error and {key: _without_folders(text) for key, text in outcome.error.items()},
            "seconds": round(outcome.seconds, 4),
            "summary": entries.summary(),
            "pretrained": entries.pretrained or outcome.pretrained,
            "identity": entries.identity() | place,
            "provenance": {
                **outcome.environment,
                "date": datetime.datetime.now(datetime.UTC).date().isoformat(),
                "packages": {origin.package: origin.version for origin in origins},
                "sources": entries.sources(),
                **({"third_party": third_party} if third_party else {}),
                **({"install_from": places} if places else {}),
                # Nothing else would tell, say, a wrapped estimator's settings.
                **({} if learner.origin.installed else {"learner": _without_folders(learner.summary)}),
            },
        }
        return cast(Record, record)  # the registry checks it

    def __str__(self) -> str:
        return ", ".join([str(self.combination), *(f"{k}={v}" for k, v in self.point.items())]) + (
            f", repeat {self.repeat}"
        )


def _without_folders(text: str) -> str:
    """Remove the folders from a text, since they tell of the machine and its user."""
    text = re.sub(re.escape(os.path.expanduser("~")) + r"(?![\w/\\])", "~", text[-20_000:])
    return _ABSOLUTE_FOLDERS.sub("", text).encode(errors="replace").decode()
