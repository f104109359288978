"""Gaussian process regression."""

from typing import ClassVar

import attrs

from dataeff_core import Array, Task
from dataeff_numbers.head import NumberHead
from dataeff_numbers.kernel import tuned_kernel
from dataeff_numbers.posterior import Posterior, conditioned
from dataeff_numbers.space import Space
from dataeff_tables.number_labels import Examples, around, error_bound
from dataeff_tables.states import PlainData


@attrs.frozen(eq=False, kw_only=True)
class ProcessModel(PlainData):
    """The process's mean, with intervals that widen with its spread."""

    posterior: Posterior
    centre: float
    scale: float
    errors: Array
    """The sizes of the labels' leave-one-out errors, in spreads."""

    def predict(self, vectors: Array) -> Array:
        return self.centre + self.scale * self.posterior.means(vectors)

    def intervals(self, vectors: Array, level: float) -> Array:
        half_widths = self.scale * error_bound(self.errors, level) * self.posterior.spreads(vectors)
        return around(self.predict(vectors), half_widths)


@attrs.frozen
class GaussianProcess(NumberHead):
    """Fits a smooth function through the labels, and learns from them how much each column matters."""

    title: ClassVar[str] = "Gaussian process"
    paper: ClassVar[str] = "Rasmussen and Williams (2006), Gaussian Processes for Machine Learning"

    restore = ProcessModel.restore

    def fit(self, task: Task) -> ProcessModel:
        examples = Examples.of(task.train)
        vectors, values = examples.vectors, examples.values
        space = Space.of(vectors, task.columns, uses_ranks=False)
        posterior, left_out = conditioned(tuned_kernel(space, vectors, values), vectors, values)
        return ProcessModel(
            posterior=posterior, centre=examples.centre, scale=examples.scale, errors=left_out.errors(values)
        )
