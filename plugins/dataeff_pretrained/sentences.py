"""Frozen sentence embeddings, with the names of the classes as further examples."""

import logging
from collections import Counter
from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core import Array, FrozenLearner, Samples, Task
from dataeff_core.frozen import FeatureCache, encoder_key, item_keys, note_pretraining
from dataeff_pretrained.files import collect_text_model
from dataeff_pretrained.hub import Store
from dataeff_pretrained.weights import HubModel, commit_field

_notices = logging.getLogger("dataeff.sentences")  # workers mute "dataeff" itself, and only they can count
_most_cut = Counter[str]()
"""The largest number of cut texts that this process has reported, by model."""


@attrs.frozen
class Sentences(HubModel, FrozenLearner):
    """Frozen embeddings of a sentence-transformers `model`, by name or in a folder, under any `head`.

    With `names`, each class's name is one more example of it. `prompt` replaces the model's own prompt.
    """

    inputs: ClassVar[tuple[str, ...]] = ("texts",)
    head_parameters = ("head", "names")
    keeps_features = False  # `encode` keeps them, together with which texts were cut
    library = "sentence_transformers"

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    names: bool = False
    prompt: str | None = attrs.field(default=None, kw_only=True)
    commit: str | None = commit_field()

    @property
    def uses_class_names(self) -> bool:
        return self.names

    @property
    def flops_per_item(self) -> float:
        """Known for the default model: 11 million weights, each used twice on each of about 25 tokens."""
        return 0.55e9 if self.model == "sentence-transformers/all-MiniLM-L6-v2" else 0

    def fit(self, task: Task) -> Any:
        return super().fit(attrs.evolve(task, train=_with_names(task)) if self.names else task)

    def encode(self, texts: Array, device: str) -> Array:
        note_pretraining(self.pretrained)
        texts = np.asarray(texts, object)

        def compute(rows: Array) -> Array:
            from dataeff_pretrained.embedding import embed

            return embed(self.folder(), self.weights_digest(True), self.prompt, texts[rows], device)

        cache = FeatureCache.of(encoder_key(self, without=self.head_parameters))
        found = cache.get(item_keys(texts), compute)
        self._report_cuts(found[:, -1])
        return np.ascontiguousarray(found[:, :-1])

    def _report_cuts(self, cut_at: Array) -> None:
        if (count := int(np.count_nonzero(cut_at))) > _most_cut[self.model]:
            _most_cut[self.model] = count
            _notices.warning(
                "%s of %s texts were cut at the model's length of %d tokens.",
                *(f"{count:,}", f"{len(cut_at):,}", cut_at.max()),
            )

    def _collect(self, store: Store) -> None:
        collect_text_model(store)


def _with_names(task: Task) -> Samples:
    """Return the training samples, and after them each class's name, in a group of its own."""
    train, numbers = task.train, np.arange(task.n_classes)
    groups = None if train.groups is None else np.unique(train.groups, return_inverse=True)[1]
    return Samples(
        [*train.items, *(name.replace("_", " ") for name in task.classes)],
        np.r_[train.labels, numbers],
        None if groups is None else np.r_[groups, -1 - numbers],
        np.r_[train.rows, -1 - numbers],
    )
