"""The three Omniglot challenges (Hlynsson et al. 2019, §3.4)."""

from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Bench, Data, DataInfo, Fitted, Metric, Point, Samples, Summary, points_field
from dataeff_protocols.alphabets import characters_by_alphabet, nearest, shuffled_alphabets

WAYS = 16


@attrs.frozen
class OneShot:
    """Train on some background characters, then match 16 ways by nearest features.

    Challenge 0 matches trained drawings, 1 unseen drawings of trained characters, and 2 characters of the
    evaluation alphabets.
    """

    summary: ClassVar[Summary] = Summary(
        metric="challenge_2",
        shared_test=False,
        also=("challenge_0", "challenge_1"),
        metrics={f"challenge_{n}": Metric() for n in range(3)},
    )
    needs: ClassVar[str] = "features"

    alphabets: tuple[int, ...] = points_field((8,))
    characters: tuple[int, ...] = points_field((8,))
    samples: tuple[int, ...] = points_field((16,), least=2)
    episodes: int = attrs.field(default=200, validator=[attrs.validators.ge(1), attrs.validators.le(100_000)])

    def cannot_take(self, info: DataInfo) -> str | None:
        return None if "evaluation" in info.extras else "the dataset has no evaluation alphabets"

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        alphabets, characters, samples = point["alphabets"], point["characters"], point["samples"]
        eligible = sum(len(alphabet) >= characters for alphabet in characters_by_alphabet(info.classes))
        if eligible < alphabets:
            return f"{eligible} background alphabets have {characters} characters or more, not {alphabets}"
        if alphabets * characters < WAYS:
            return f"{WAYS}-way matching needs {WAYS} trained characters, not {alphabets} × {characters}"
        if samples + 2 > (drawings := min(info.train_counts)):
            return f"samples={samples} and 2 unseen need {samples + 2} drawings; a character has {drawings}"
        return None

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        eligible = [a for a in shuffled_alphabets(data.classes, bench) if len(a) >= point["characters"]]
        characters = np.concatenate([a[: point["characters"]] for a in eligible[: point["alphabets"]]])
        drawings = [
            bench.random("class", c).permutation(np.flatnonzero(data.train.labels == c)) for c in characters
        ]
        trained = [rows[: point["samples"]] for rows in drawings]
        fitted = bench.fit(data.train.select(np.concatenate(trained)).renumbered())
        evaluation = data.extras["evaluation"]
        pools = (
            (data.train, trained),
            (data.train, [rows[point["samples"] :] for rows in drawings]),
            (evaluation, [np.flatnonzero(evaluation.labels == c) for c in np.unique(evaluation.labels)]),
        )
        return {
            f"challenge_{number}": _match(
                fitted, split, self._episodes(allowed, bench.random("episodes", number))
            )
            for number, (split, allowed) in enumerate(pools)
        }

    def _episodes(self, allowed: Sequence[Array], random: np.random.RandomState) -> Array:
        """Rows of shape (episodes, ways, 2): a probe and a target for each character."""
        return np.array(
            [
                [
                    random.permutation(allowed[character])[:2]
                    for character in random.permutation(len(allowed))[:WAYS]
                ]
                for _ in range(self.episodes)
            ]
        )


def _match(fitted: Fitted, split: Samples, episodes: Array) -> float:
    rows, places = np.unique(episodes, return_inverse=True)
    features = fitted.features(split.select(rows))
    matches = [
        nearest(features[pairs[:, 0]], features[pairs[:, 1]]) for pairs in places.reshape(episodes.shape)
    ]
    return float(np.mean(np.array(matches) == np.arange(episodes.shape[1])))
