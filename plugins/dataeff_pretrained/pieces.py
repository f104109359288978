"""Splits a text that is too long for a model into pieces that it can read."""

import itertools
import math
from typing import Any

import attrs

_SLACK = 8
"""Tokens left free in each piece, since a piece on its own may be tokenized a little differently."""
_MOST_CHARACTERS_PER_TOKEN = 32
"""Of a huge text, only as much is tokenized as the pieces could hold at this rate."""


@attrs.frozen
class Pieces:
    """The pieces of one text. `cut_at` is the number of tokens that they hold, if that is not all."""

    texts: list[str]
    cut_at: int = 0


def split_texts(texts: list[str], tokenizer: Any, prompt: str, limit: int, most_pieces: int) -> list[Pieces]:
    """Return each text whole if the model's `limit` of tokens allows, and else in pieces."""
    prompt_length = len(tokenizer(prompt)["input_ids"])  # with the special tokens
    room = max(1, limit - prompt_length)
    return [_split(text, tokenizer, room, limit, most_pieces) for text in texts]


def _split(text: str, tokenizer: Any, room: int, limit: int, most_pieces: int) -> Pieces:
    if len(text.encode()) < room:  # a token covers at least a byte
        return Pieces([text])
    if most_pieces == 1:
        tokens = tokenizer(text, add_special_tokens=False, truncation=True, max_length=room + 1)
        return Pieces([text], cut_at=limit if len(tokens["input_ids"]) > room else 0)

    size = room - min(_SLACK, room // 8)
    half = most_pieces * size * _MOST_CHARACTERS_PER_TOKEN // 2
    is_cut = len(text) > 2 * half
    if is_cut:
        text = f"{text[:half]} {text[-half:]}"
    starts = _token_starts(text, tokenizer)
    if len(starts) <= room:
        return Pieces([text])

    # Pieces of equal length, so that a short rest does not weigh as much as a full piece.
    count = math.ceil(len(starts) / size)
    cuts = [
        _word_start(text, starts, len(starts) * number // count, room - size) for number in range(1, count)
    ]
    pieces = [text[start:end].strip() for start, end in itertools.pairwise([0, *cuts, len(text)])]
    if count > most_pieces:  # a long text says most at its start and at its end
        from_end = most_pieces // 2
        pieces = pieces[: most_pieces - from_end] + pieces[-from_end:]
        is_cut = True
    return Pieces(pieces, cut_at=most_pieces * limit if is_cut else 0)


def _token_starts(text: str, tokenizer: Any) -> list[int]:
    """Return the place in the text where each token starts."""
    tokens = tokenizer(
        text, add_special_tokens=False, return_offsets_mapping=tokenizer.is_fast, verbose=False
    )
    if tokenizer.is_fast:
        return [start for start, _ in tokens["offset_mapping"]]
    count = len(tokens["input_ids"])  # a tokenizer in Python tells no places
    return [len(text) * number // count for number in range(count)]


def _word_start(text: str, starts: list[int], token: int, reach: int) -> int:
    """Return the place of the last space within `reach` tokens before this one, or else of the token."""
    space = text.rfind(" ", starts[max(0, token - reach)], starts[token] + 1)
    return space if space > 0 else starts[token]
