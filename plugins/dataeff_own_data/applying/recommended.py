"""Which learner suits a user's data when none is named. docs/trust.md gives the reasons."""

import re

from dataeff_core import DataInfo
from dataeff_own_data.applying.language import are_english
from dataeff_own_data.applying.problems import PROBLEMS
from dataeff_own_data.reading.data_info import UserDataInfo

_ENGLISH_MODELS = ["intfloat/e5-small-v2", "sentence-transformers/all-MiniLM-L6-v2"]
_MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_IMAGE_MODEL_WITH_NAMES = "google/siglip-base-patch16-224"
_LABELS_THAT_OUTWEIGH_NAMES = 8
"""With this many labels in every class, images do without names, whose model is ten times as slow."""
_PLACEHOLDER = re.compile(r"(class|label|category|cluster|group|type|topic|cat)[\W_]*(\d+|[\W_][a-z])")


def recommended(info: DataInfo, head: str | None = None) -> list[str]:
    """Return the learners to try in turn, by default under the best head. The last needs no download."""
    problem = PROBLEMS[info.target]
    head = head or problem.default_head
    if info.inputs == "images":
        learners = [f"backbone(size=112, head={head})", *problem.plain_image_learners]
        if has_names(info) and _fewest_labels(info) < _LABELS_THAT_OUTWEIGH_NAMES:
            learners.insert(0, f'backbone(model="{_IMAGE_MODEL_WITH_NAMES}", names=True, head={head})')
        return learners
    if info.inputs in ("texts", "rows"):
        return [*text_learners(info, head), "tfidf"]
    if info.inputs == "vectors":
        return [f"columns(head={head})"]
    return []


def text_learners(info: DataInfo, head: str) -> list[str]:
    """Return the pre-trained learners for texts, or rows with texts, that read their language; best first."""
    is_english = not isinstance(info, UserDataInfo) or are_english(info.sample_texts)
    names = ", names=True" if has_names(info) else ""
    models = _ENGLISH_MODELS if is_english else [_MULTILINGUAL_MODEL]
    if info.inputs == "texts":
        return [f'sentences(model="{model}"{names}, head={head})' for model in models]
    return [f'columns(text=sentences(model="{model}"{names}), head={head})' for model in models]


def has_names(info: DataInfo) -> bool:
    """Return whether the classes or tags are named or described in words, from which a model can learn."""
    descriptions = info.descriptions if isinstance(info, UserDataInfo) else {}
    texts = [descriptions.get(name, name) for name in info.classes]
    return len(texts) > 1 and sum(map(_is_words, texts)) > len(texts) / 2


def _is_words(name: str) -> bool:
    """Return whether a name says what its class is about. Codes, flags and numbered classes do not."""
    name = name.casefold().strip()
    if name in ("yes", "true", "false") or _PLACEHOLDER.fullmatch(name):
        return False
    return any(len(word) > 2 or not word.isascii() for word in re.findall(r"[^\W\d_]+", name))


def _fewest_labels(info: DataInfo) -> float:
    """Return about how many labels the smallest class has, with its share of a test set."""
    return min(info.train_counts) * (info.n_train + info.n_test) / max(info.n_train, 1)
