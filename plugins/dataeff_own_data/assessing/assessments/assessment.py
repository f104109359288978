"""All that `assess` does differently for classes, numbers and tags."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from dataeff_core import DataInfo, InputError
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.recommended import recommended, text_learners
from dataeff_own_data.applying.setting import Setting
from dataeff_own_data.applying.user_model import UserModel
from dataeff_own_data.assessing.contenders import Contender
from dataeff_own_data.assessing.expected import ExpectedR2, ExpectedScore, optimism
from dataeff_own_data.assessing.more_labels import worth_of_more_labels
from dataeff_own_data.reading.wording import counted

LEAST_LABELS = 10
WIDEST_TIE = 0.05
"""Scores that differ by more than this never count as equal."""


class Forecast(NamedTuple):
    """The score to expect on new data, with its 95% interval."""

    score: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.score:.1%} (95% interval {100 * self.low:.1f} to {self.high:.1%})"


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Assessment:
    """The best learner's model on all labels. Its class also says which learners contend."""

    rival_heads: ClassVar[tuple[str, ...]]
    """The heads that contend with the default one. Only the first also gets texts and images."""
    other_vector_learners: ClassVar[tuple[str, ...]] = ()
    labels_for_a_score: ClassVar[str] = f"{LEAST_LABELS} or more labels drawn at random"

    setting: Setting
    model: UserModel
    ranked: list[Contender]

    @classmethod
    def rivals(cls, info: DataInfo, n_labels: int) -> list[str]:
        """Return the learners that contend with the default one."""
        defaults, linear_head = recommended(info), cls.rival_heads[0]
        if info.inputs in ("texts", "rows"):
            return [text_learners(info, linear_head)[0], *defaults[1:]]
        if info.inputs == "vectors":
            return [*(f"columns(head={head})" for head in cls.rival_heads), *cls.other_vector_learners]
        return [f"raw(head={linear_head})", f"backbone(size=112, head={linear_head})", *defaults[1:]]

    @classmethod
    def pool_learners(cls, info: DataInfo) -> list[str]:
        """Return the learners that get the unlabelled items. The default one is the last."""
        return recommended(info)[:1]

    @classmethod
    def smallest_size(cls, info: DataInfo) -> int:
        """Return the fewest labels that a curve begins with."""
        return 4

    @classmethod
    def require_enough_labels(cls, info: DataInfo, n_labels: int, n_train: int) -> None:
        """Refuse labels that are too few to cross-validate. A fold trains on `n_train` of them."""
        if n_labels < LEAST_LABELS:
            raise InputError(
                f"No score can be estimated from {counted(n_labels, 'label')}. {cls.how_to_get_a_score()}"
            )

    @classmethod
    def how_to_get_a_score(cls) -> str:
        return (
            f"A score takes {cls.labels_for_a_score}. "
            "Label a list from `dataeff suggest -s random`, and add it to the dataset's labels=[...]."
        )

    @cached_property
    def held(self) -> HeldOut:
        """The answers on which every score rests."""
        return self.model.held_out()

    @property
    def n_chosen(self) -> int:
        assert self.model.training
        return self.model.training.n_chosen

    @property
    def headline(self) -> ExpectedScore | ExpectedR2 | None:
        """The main score on the held-out answers, or None if they are too few."""
        raise NotImplementedError

    def scores(self) -> Iterator[str]:
        """Yield the lines on the scores to expect, if there is a `headline`."""
        raise NotImplementedError

    def weaknesses(self, held: HeldOut) -> Iterator[str]:
        """Yield the lines on where these answers go wrong."""
        raise NotImplementedError

    def about_unlabelled(self) -> Iterator[str]:
        """Yield the lines on the unlabelled items, if there is a `headline`."""
        yield from ()

    def more_labels(self) -> str:
        """Return the line on what more labels would buy."""
        if not self.headline:
            return "More labels: worth it, since these are too few for a score."
        verdict = worth_of_more_labels(self.ranked[0])
        return f"{verdict} This counts the chosen labels too, so it is rough." if self.n_chosen else verdict

    def forecast(self, measured: ExpectedScore | ExpectedR2) -> Forecast:
        """Return a measured score less the luck of being the best of several learners."""
        low, high = measured.interval(self._n_rivals)
        return Forecast(max(measured.score - self._luck, low), low, high)

    def basis(self) -> str:
        """Return the line on which labels the scores rest."""
        assert self.headline
        basis = f"It rests on {len(self.held.labels):,} labels"
        if self.n_chosen:
            return (
                f"{basis} that no selector chose. The other {self.n_chosen:,} only train the model, since "
                "they are no fair sample."
            )
        taken_off = self.headline.score - self.forecast(self.headline).score
        if round(taken_off, 3):
            return (
                f"{basis}. On those it scored {self.headline.score:.1%}, and {100 * taken_off:.1f} "
                f"points are taken off for the luck of being the best of {self._n_rivals}."
            )
        return f"{basis}."

    @property
    def _n_rivals(self) -> int:
        # Where labels were chosen, the learners were ranked mostly on other labels than those tested here.
        return 1 if self.n_chosen else len(self.ranked)

    @cached_property
    def _luck(self) -> float:
        if self._n_rivals == 1:
            return 0.0
        by_block = [contender.by_block() for contender in self.ranked]
        sizes = {len(blocks) for blocks in by_block}
        return optimism(np.array(by_block)) if len(sizes) == 1 and all(sizes) else 0.0


def against_baseline(forecast: Forecast, baseline_score: float, baseline: str) -> Iterator[str]:
    """Yield a warning if the interval reaches down to the score of a model that ignores the items."""
    if forecast.low <= baseline_score:
        verdict = "is" if forecast.score <= baseline_score + WIDEST_TIE else "may be"
        yield f"It {verdict} no better than {baseline}, which scores {baseline_score:.1%}."
