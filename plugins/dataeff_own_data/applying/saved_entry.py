"""How a saved model names its learner and its regularizer, and finds them again."""

from pathlib import Path
from typing import Any

import attrs

from dataeff_core import InputError, Target
from dataeff_core.base import Spec, parse
from dataeff_core.catalog import Catalog, Choice
from dataeff_core.planning import ask
from dataeff_own_data.applying.learner_setup import choose_one


@attrs.frozen(kw_only=True)
class SavedEntry:
    """A learner or a regularizer, as it was when the model was saved."""

    text: str
    package: str
    revision: str
    weights: str | None
    """The digest of the outside weights that it loads."""
    code: str | None
    """The digest of its plugin file."""
    encoder_revision: str | None = None
    """A frozen learner's revision without that of its head."""

    @classmethod
    def of(cls, choice: Choice) -> "SavedEntry":
        [spec] = parse(str(choice), [choice.entry.name])
        pinned = ask(choice, choice.traits.pinned) or {}
        digests = dict.fromkeys(origin.digest for origin in choice.origins if origin.file)
        return cls(
            text=str(Spec(spec.name, {**spec.params, **pinned})),
            package=choice.entry.origin.package,
            revision=str(choice.identity["revision"]),
            weights=ask(choice, choice.traits.weights_digest, True),
            code=" ".join(digests) or None,
            encoder_revision=str(choice.traits.revision),
        )

    def find(
        self, catalog: Catalog, kind: str, given: Any, path: Path, file_format: int, target: Target
    ) -> Choice:
        """Return the entry as it is today. `given` supplies one that no plugin has."""
        try:
            choice = choose_one(catalog, kind, self.text if given is None else given, target)
        except InputError as error:
            raise InputError(
                f"{path} needs the {kind} {self.text}, from {self.package}. Install that, or give its "
                f"file with --plugin, or in Python give learner=. {error}"
            ) from None
        if choice.entry.name != self.text.partition("(")[0] and given is not None:
            raise InputError(f"{path} was fitted with {self.text}, not {choice}.")
        earlier_params = getattr(choice.instance, "format_1_params", {}) if file_format == 1 else {}
        if earlier_params:
            [spec] = parse(str(choice), [choice.entry.name])
            choice = catalog.choice(kind, Spec(spec.name, {**spec.params, **earlier_params}))
        if ask(choice, choice.traits.weights_digest, True) != self.weights:
            raise self.refusal(path, "has other weights")
        return choice

    def refusal(self, path: Path, change: str) -> InputError:
        return InputError(
            f"Since {path} was saved, {self.text} {change}. "
            f"Fit the model again, or install {self.package} as it was."
        )
