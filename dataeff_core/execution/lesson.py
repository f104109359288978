"""One fit of one learner."""

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.base.seeding import seed_globals
from dataeff_core.contract.samples import Array, Observer, Samples, Task, to_unit_floats
from dataeff_core.execution.fitted import Fitted

if TYPE_CHECKING:
    from dataeff_core.execution.bench import Bench


@attrs.frozen(eq=False)
class Lesson:
    """What a protocol gave for a fit. Each learner that is taught it gets copies."""

    train: Samples
    validation: Samples | None
    n_classes: int
    seed: int
    observer: Observer | None = None
    unlabelled: Array | None = None
    renumber: bool = False

    def teach(self, bench: "Bench", learner: Any, regularizer: Any) -> Fitted:
        train, validation = self.train, self.validation
        known = np.unique(train.labels) if self.renumber else np.arange(self.n_classes)
        if self.renumber:
            train = train.renumbered()
            if validation := validation and validation.select(np.isin(validation.labels, known)):
                validation = attrs.evolve(validation, labels=np.searchsorted(known, validation.labels))
        task = Task(
            train.for_learner(),
            validation.for_learner() if validation else None,
            len(known),
            self.seed,
            bench.device,
            regularizer,
            self.observer,
            None if self.unlabelled is None else to_unit_floats(self.unlabelled),
        )
        seed_globals(self.seed)
        model = _OneClass() if self.renumber and len(known) == 1 else bench.timed(learner.fit, task)
        if not any(hasattr(model, method) for method in ("predict", "features", "probabilities")):
            raise ContractError(
                f"fit() returned {type(model).__name__}. Return a model with predict(images), "
                "probabilities(images) or features(images)."
            )
        return Fitted(bench, model, self.train, self.validation, self.n_classes, known)


class _OneClass:
    """Most learners refuse a single class, and there is nothing to learn."""

    def probabilities(self, images: Array) -> Array:
        return np.ones((len(images), 1))
