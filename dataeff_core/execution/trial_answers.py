"""Finds the answers that each of a trial's metrics was computed on, where it scored several test sets."""

import numbers
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.dataset import Data
from dataeff_core.contract.protocol import Summary
from dataeff_core.execution.answers import Answers
from dataeff_core.store.record import Sampling


@attrs.frozen(eq=False, slots=False)
class TrialAnswers:
    """A trial's answers, and the metrics that its protocol returned for them."""

    parts: Sequence[Answers]
    """The answers to each set that was scored."""
    summary: Summary
    returned: Mapping[str, Any]

    def metrics(self) -> dict[str, Any]:
        """Return the protocol's metrics, and those that it left out, on the test set of its headline."""
        for name, metric in self.summary.metrics.items():
            if metric.by_item and name in self._checkable and not self._source_of(name):
                values = np.asarray(self._pooled.by_item(name, self.summary.metrics))
                raise ContractError(
                    f"{name} is {self.returned[name]:g}, and the mean of its by_item {np.mean(values):g}."
                )
        if self._headline_set is None:
            return dict(self.returned)
        return self._headline_set.metrics(self.summary.metrics, self.returned)

    def sampling(self, data: Data, n_train: int) -> Sampling:
        """Return what verdicts need: the counts, and each metric by block of its test items."""
        sampling = (self._headline_set or self._pooled).sampling(data, n_train)
        episodes = None
        if self.summary.episodic:
            episodes = np.repeat(range(len(self.parts)), [len(part.labels) for part in self.parts])
            sampling["episodes"] = len(self.parts)
        elif sampling.get("crossed"):
            sampling["folds"] = len({part.fit for part in self.parts})
        for name in self._checkable:
            answers = self._source_of(name)
            if answers is None or self._follows_from_accuracy(name):
                continue
            values = np.asarray(answers.by_item(name, self.summary.metrics))
            blocks = answers.blocks(values, shared_test=self.summary.shared_test, episodes=episodes)
            if blocks:
                sampling["blocks"][name] = blocks
        return sampling

    @property
    def n_items(self) -> int:
        """The number of distinct items that were answered."""
        return len(np.unique(self._pooled.items))

    @cached_property
    def _pooled(self) -> Answers:
        return Answers.joined(self.parts)

    @cached_property
    def _by_turn(self) -> list[list[Answers]]:
        """The first set that each fit scored, then the second, and so on. Folds make one test set."""
        turns, counts = defaultdict(list), Counter[int]()
        for part in self.parts:
            turns[counts[part.fit]].append(part)
            counts[part.fit] += 1
        return list(turns.values())

    def _test_sets(self) -> Iterator[Answers]:
        """Yield each set of answers that a metric may have been computed on."""
        yield self._pooled
        if len(self.parts) > 1 and not self.summary.episodic:
            yield from map(Answers.joined, self._by_turn)
            yield from self.parts

    @cached_property
    def _checkable(self) -> list[str]:
        """The returned metrics that are a mean over items. The headline comes first."""
        names = [
            name
            for name, value in self.returned.items()
            if isinstance(value, numbers.Real)
            if any(each.by_item(name, self.summary.metrics) is not None for each in self._test_sets())
        ]
        return sorted(names, key=lambda name: name != self.summary.metric)

    def _source_of(self, name: str) -> Answers | None:
        for answers in self._test_sets():
            if answers.adds_up_to(name, self.returned[name], self.summary.metrics):
                return answers
        return None

    @cached_property
    def _headline_set(self) -> Answers | None:
        """The headline's test set, or None if there are several and no metric tells which it is."""
        for name in self._checkable:
            if answers := self._source_of(name):
                return answers
        is_one_test_set = self.summary.episodic or len(self._by_turn) == 1
        return self._pooled if is_one_test_set else None

    def _follows_from_accuracy(self, name: str) -> bool:
        """An error's blocks are those of the accuracy with the other sign, and need no room."""
        return name == "error" and abs(self.returned[name] + self.returned.get("accuracy", np.nan) - 1) < 1e-8
