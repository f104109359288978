"""A learner as it is set up for a user's data, and one fit of it."""

import itertools
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from typing import Any, TypeVar

import attrs
import numpy as np

from dataeff_core import Array, Data, InputError, Target, Task
from dataeff_core.base import keeping_generators, parse
from dataeff_core.catalog import Catalog, Choice, register, takes_head
from dataeff_core.contract import TARGETS, Predicted
from dataeff_core.fitting import FitRequest, Fitter, TrainedModel
from dataeff_core.frozen import FrozenModel
from dataeff_core.planning import ask, candidates_of

_Answer = TypeVar("_Answer")
State = Mapping[str, Array]
"""All that a learner or a head has fitted, as plain arrays."""


def guarded(choice: Choice, call: Callable[..., _Answer], *arguments: Any) -> _Answer:
    """Run a plugin's code with its output on stderr, and keep the caller's random state."""
    with keeping_generators(), redirect_stdout(sys.stderr):
        return ask(choice, call, *arguments)


def choose_one(catalog: Catalog, kind: str, given: Any, target: Target = TARGETS["class"]) -> Choice:
    """Return the single entry that a text, a class, an estimator or a dataset stands for."""
    if isinstance(given, Choice):
        return given
    if isinstance(given, Data | type) or hasattr(given, "fit"):
        given = {f"your {kind}": given}
    texts = register(catalog, kind, given)
    choices = [choice for text in texts for choice in catalog.choose(kind, text, target)]
    if len(choices) != 1:
        raise InputError(f"Give one {kind}, not {len(choices)}.")
    return choices[0]


def under_head(catalog: Catalog, learner: Choice, head: str) -> Choice:
    """Return a frozen learner with another head."""
    if not takes_head(learner.entry.cls):
        raise InputError(f"{learner} has no head. Leave out --head, or name an encoder with -l.")
    [spec] = parse(str(learner), [learner.entry.name])
    specs = [spec.holding("head", each) for each in parse(head, catalog.heads())]
    return choose_one(catalog, "learner", [str(each) for each in specs])


@attrs.frozen(eq=False, kw_only=True)
class LearnerSetup:
    """A learner with its regularizer, its device and the kind of its items."""

    learner: Choice
    regularizer: Choice
    device: str
    inputs: str

    @property
    def fitter(self) -> Fitter:
        return Fitter(candidates_of(self.learner, self.regularizer), self.device, self.inputs)

    @property
    def uses_unlabelled(self) -> bool:
        return self.learner.uses_unlabelled or self.regularizer.uses_unlabelled

    def fit(
        self, request: FitRequest, random: np.random.RandomState | None = None, *, use_state: bool = True
    ) -> "Fit":
        """Fit the learner. `random` deals the folds for tuning.

        A model that has a state is replaced by the one restored from it, so that saving changes no answer.
        """
        trained = guarded(self.learner, self.fitter.fit, request, random)
        fit = Fit(setup=self._tuned_to(trained.settings), trained=trained)
        return guarded(self.learner, fit.restored) if use_state else fit

    def _tuned_to(self, settings: Mapping[str, Any]) -> "LearnerSetup":
        pairs = list(itertools.product(self.learner.candidates(), self.regularizer.candidates()))
        place = [candidate.settings for candidate in self.fitter.candidates].index(settings)
        (_, learner), (_, regularizer) = pairs[place]
        return attrs.evolve(self, learner=learner, regularizer=regularizer)


@attrs.frozen(eq=False)
class FittedHead:
    """A head that was fitted earlier. It gives the same model for any task."""

    model: Any

    def fit(self, task: Task) -> Any:
        return self.model


@attrs.frozen(eq=False, kw_only=True)
class Fit:
    """The result of one fit. Its `setup` has the parameters that tuning chose."""

    setup: LearnerSetup
    trained: TrainedModel
    state: State | None = None
    """The state of the model, or of a frozen learner's head, if it gives one."""

    @property
    def frozen(self) -> FrozenModel | None:
        """The model, if it is the learner's own encoder under its own head."""
        model, learner = self.trained.model, self.setup.learner.instance
        if type(model) is not FrozenModel or model.encoding.encoder is not learner:
            return None
        has_own_head = isinstance(model.head, FittedHead) or model.head is learner.head_learner
        return model if has_own_head else None

    def restored(self) -> "Fit":
        """Return the fit with the model that its state restores, or as it is if it has no state."""
        frozen = self.frozen
        learner = frozen.head if frozen else self.setup.learner.instance
        if not hasattr(learner, "restore"):
            return self
        model = frozen.trained.model if frozen else self.trained.model
        state = model.state() if hasattr(model, "state") else None
        if state is None:
            return self
        state = {name: np.asarray(values) for name, values in state.items()}
        model = learner.restore(state)
        if frozen:
            model = attrs.evolve(frozen, head=FittedHead(model))
        return attrs.evolve(self, trained=attrs.evolve(self.trained, model=model), state=state)

    def classify(self, items: Array) -> Predicted:
        return guarded(self.setup.learner, self.trained.classify, items)

    def intervals(self, items: Array, level: float) -> Array | None:
        return guarded(self.setup.learner, self.trained.intervals, items, level)

    def classify_features(self, features: Array) -> Predicted:
        """Return the answers of a frozen learner's head alone, in the head's own class numbers."""
        frozen: FrozenModel = self.trained.model
        return guarded(self.setup.learner, lambda: frozen.trained.classify(features))

    def encode(self, items: Array) -> Array:
        return guarded(self.setup.learner, self.trained.encode, items)
