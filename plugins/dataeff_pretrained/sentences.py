"""Frozen sentence embeddings, which can also embed the names of the classes."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

from dataeff_core import Array, Samples, Task
from dataeff_core.frozen import FeatureCache, item_keys, note_pretraining
from dataeff_pretrained.files import collect_text_model
from dataeff_pretrained.frozen import PretrainedEncoder
from dataeff_pretrained.hub import Store
from dataeff_pretrained.known import MINILM, makers_prompt
from dataeff_pretrained.weights import commit_field

_notices = logging.getLogger("dataeff.sentences")  # workers mute "dataeff" itself, and only they can count
_most_cut = Counter[str]()
"""The largest number of cut texts that this process has reported, by model."""
_USUAL_CHARACTERS = 110
"""The length of a text of 25 tokens, for which a known model's cost is given."""


@attrs.frozen
class Sentences(PretrainedEncoder):
    """Turns texts into features with a pre-trained model, by default all-MiniLM-L6-v2, for any `head`.

    `model` is a sentence-transformers name or a folder, and stays frozen. With `names`, the head also learns
    from the names of the classes or tags. `prompt` replaces the model's own prompt. A text beyond the model's
    length is read in up to `pieces` pieces.
    """

    paper: ClassVar[tuple[str, ...]] = (
        "Reimers and Gurevych (2019), Sentence-BERT, arXiv:1908.10084",
        "Wang et al. (2022), E5, arXiv:2212.03533",
    )
    inputs: ClassVar[tuple[str, ...]] = ("texts",)
    keeps_features = False  # `encode` keeps them, together with which texts were cut
    library = "sentence_transformers"

    model: str = MINILM
    names: bool = False
    prompt: str | None = attrs.field(default=None, kw_only=True)
    pieces: int = attrs.field(default=32, kw_only=True, validator=[ge(1), le(1024)])
    commit: str | None = commit_field()

    @property
    def revision(self) -> int:
        """2 where the results are not those of the first release: by a prompt, or by the use of names."""
        has_new_prompt = self._prompt != self.prompt
        return 2 if has_new_prompt or (self.names and self.head_reads_class_features) else 1

    @property
    def format_1_params(self) -> dict[str, Any]:
        """The parameters under which a saved model of format 1 answers as it did. They replace its own."""
        params: dict[str, Any] = {"pieces": 1}
        if self._prompt != self.prompt:
            params["prompt"] = ""
        if self.head_reads_class_features:
            params["names"] = False  # the names are among its saved examples
        return params

    @property
    def uses_class_names(self) -> bool:
        return self.names

    @property
    def _prompt(self) -> str | None:
        return makers_prompt(self.model) if self.prompt is None else self.prompt

    def fit(self, task: Task) -> Any:
        if self.names and not self.head_reads_class_features:
            task = attrs.evolve(task, train=_with_names_as_examples(task))
        return super().fit(task)

    def encode(self, texts: Array, device: str) -> Array:
        note_pretraining(self.pretrained)
        texts = np.asarray(texts, object)

        def compute(rows: Array) -> Array:
            from dataeff_pretrained.embedding import embed

            folder, digest = self.folder(), self.weights_digest(True)
            return embed(folder, digest, texts[rows], device, prompt=self._prompt, most_pieces=self.pieces)

        found = FeatureCache.of(self.cache_key()).get(item_keys(texts), compute)
        self._report_cuts(found[:, -1])
        return np.ascontiguousarray(found[:, :-1])

    def encode_names(self, names: Sequence[str], device: str) -> Array:
        features = self.encode(np.array([name.replace("_", " ") for name in names], object), device)
        return np.asarray(features / np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-12))

    def estimated_seconds(self, items: Array | None) -> float:
        length = _USUAL_CHARACTERS if items is None else float(np.mean([len(text) for text in items]))
        return super().estimated_seconds(items) * length / _USUAL_CHARACTERS

    def _of_items(self) -> "Sentences":
        return attrs.evolve(self, names=False, prompt=self._prompt)

    def _report_cuts(self, cut_at: Array) -> None:
        count = int(np.count_nonzero(cut_at))
        if count > _most_cut[self.model]:
            _most_cut[self.model] = count
            _notices.warning(
                f"{count:,} of {len(cut_at):,} texts were cut to {int(cut_at.max()):,} tokens. "
                f"To read more of them, raise pieces={self.pieces}."
            )

    def _collect(self, store: Store) -> None:
        collect_text_model(store)


def _with_names_as_examples(task: Task) -> Samples:
    """Return the training samples, and then each name as an item with that label alone, in its own group."""
    train, numbers = task.train, np.arange(task.n_classes)
    labels_of_names = np.eye(task.n_classes, dtype=bool) if task.target == "tags" else numbers
    groups = None
    if train.groups is not None:
        _, numbered = np.unique(train.groups, return_inverse=True)
        groups = np.r_[numbered, -1 - numbers]
    return Samples(
        items=[*train.items, *(name.replace("_", " ") for name in task.classes)],
        labels=np.concatenate([train.labels, labels_of_names]),
        groups=groups,
        rows=np.r_[train.rows, -1 - numbers],
    )
