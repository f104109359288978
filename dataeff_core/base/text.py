"""Keeps other people's text from steering a terminal."""


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)
