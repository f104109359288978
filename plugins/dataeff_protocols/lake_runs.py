"""The one-shot classification runs of Lake, Salakhutdinov and Tenenbaum (2015)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Bench, Data, DataInfo, Point, Summary
from dataeff_protocols.alphabets import characters_by_alphabet, nearest, shuffled_alphabets


@attrs.frozen
class LakeRuns:
    """Lake's 20 runs of 20-way matching within an alphabet, after training on `alphabets` background ones.

    With `alphabets=0` the learner is fitted on each run's 20 examples alone, and predicts.
    """

    summary: ClassVar[Summary] = Summary()

    alphabets: int = attrs.field(default=0, validator=attrs.validators.ge(0))

    @property
    def needs(self) -> str | None:
        return "features" if self.alphabets else None

    def cannot_take(self, info: DataInfo) -> str | None:
        return None if "run_queries" in info.extras else "the dataset does not have Lake's runs"

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        count = len(characters_by_alphabet(info.classes))
        return (
            f"there are {count} background alphabets, not {self.alphabets}"
            if self.alphabets > count
            else None
        )

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        examples, queries = data.extras["run_examples"], data.extras["run_queries"]
        background = None
        if self.alphabets:
            characters = np.concatenate(shuffled_alphabets(data.classes, bench)[: self.alphabets])
            background = bench.fit(data.train.select(np.isin(data.train.labels, characters)).renumbered())
        hits = 0
        for run in np.unique(np.asarray(queries.groups)):
            shown, asked = examples.select(examples.groups == run), queries.select(queries.groups == run)
            if background:
                answers = shown.labels[nearest(background.features(asked), background.features(shown))]
                bench.note_answers(asked, answers)
            else:
                answers = bench.fit(attrs.evolve(shown, groups=None)).predict(asked)
            hits += int(np.sum(answers == asked.labels))
        return {"accuracy": hits / len(queries), "error": (len(queries) - hits) / len(queries)}
