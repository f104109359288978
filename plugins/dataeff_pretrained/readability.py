"""Tells from a model's tokenizer whether the model knows the language of some texts."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from dataeff_core import InputError

READABLE = 3.2
"""The least `bytes_per_token` of texts in a language that the model was made for."""
_MOST_TEXTS = 500
_MOST_CHARACTERS = 2000


def bytes_per_token(tokenizer_file: Path, texts: Sequence[str]) -> float | None:
    """Return how many UTF-8 bytes of words a token covers, on average; or None if the texts have no words.

    A tokenizer has whole words of the languages that it was made for. It spells out others, or gives them its
    unknown token. Each of their characters then counts as a token that covers nothing.
    """
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(tokenizer_file))
    except Exception as error:  # the library raises no narrower type
        raise InputError(f"{tokenizer_file} is damaged: {error}.") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    special = {number for number, token in tokenizer.get_added_tokens_decoder().items() if token.special}

    covered, count = 0, 0
    for text in texts[:: len(texts) // _MOST_TEXTS + 1]:
        words = _words_of(text[:_MOST_CHARACTERS])
        encoding = tokenizer.encode(words, add_special_tokens=False)
        for number, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if number in special:
                count += end - start
            else:
                count += 1
                covered += len(words[start:end].strip().encode())
    return covered / count if count else None


def _words_of(text: str) -> str:
    """Return a text's words. Numbers, codes and signs say nothing of its language."""
    without_codes = " ".join(word for word in text.split() if not _is_code(word))
    letters = (char if unicodedata.category(char)[0] in "LM" else " " for char in without_codes)
    return " ".join("".join(letters).split())


def _is_code(word: str) -> bool:
    return word.isascii() and any(char.isdigit() or char in "/@_" for char in word)
