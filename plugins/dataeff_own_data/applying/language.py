"""Tells whether texts are in English, from their words alone, so that no model has to be fetched for it."""

import re
from collections.abc import Sequence

_ENGLISH = """
    the a an and or of to in on at for with from by is are was were be have has do does did can will would not
    i you he she it we they my your this that what how why when where who
"""
_FOREIGN = """
    der das und ist nicht ich ein eine einen mein meine mit für auf zu von wie sie wir bitte wird sind dem
    le les une est et je pas des du pour que qui dans avec mon vous nous sur
    el los las una por para mi es y se como pero il di che sono della mio ho uma meu minha com os
    het een niet ik mijn voor och att jag inte det og jeg ikke nie jest na bir ve bu
    yang saya tidak ini untuk dengan ng ang mga ya kwa ei ole
"""
_ENGLISH_WORDS, _FOREIGN_WORDS = frozenset(_ENGLISH.split()), frozenset(_FOREIGN.split())
_MOST_FOREIGN_SHARE = 0.1
_CHARACTERS_READ = 1000


def are_english(texts: Sequence[str]) -> bool:
    """Return whether at most a tenth of the texts are in another language."""
    return sum(map(_is_foreign, texts)) <= _MOST_FOREIGN_SHARE * len(texts)


def _is_foreign(text: str) -> bool:
    """Return whether other languages' letters and common words outnumber the common words of English."""
    words = re.findall(r"[^\W\d_]+", text[:_CHARACTERS_READ].casefold())
    foreign = sum(word in _FOREIGN_WORDS or not word.isascii() for word in words)
    return foreign > sum(word in _ENGLISH_WORDS for word in words)
