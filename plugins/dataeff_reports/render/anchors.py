"""The names of tables in links and references. New results do not change them."""

import re

from dataeff_core.analysis import Track
from dataeff_core.base import hash_json
from dataeff_core.store import setting_of
from dataeff_reports.benchmarks.scoreboard import Scoreboard
from dataeff_reports.boards.ranking import Board


def track_anchor(track: Track) -> str:
    sample = track.sample
    distinctions: list[object] = [False, False]
    if not any(row.league for row in track.rows):
        distinctions = [sample["pretrained"], sample.get("transductive", False)]
        if sample.get("uses_class_names"):
            distinctions.append("class names")
    if track.condition:
        distinctions += [track.condition, sample["point"]]
    if track.title.endswith(f" · by {track.unit}"):
        distinctions.append(track.unit)
    digest = hash_json([hash_json(setting_of(sample)), distinctions])[:6]
    return slug(sample["dataset"]["name"], sample["protocol"]["name"], digest)


def board_anchor(board: Board) -> str:
    anchor = track_anchor(board.track)
    return anchor if board.is_headline else slug(anchor, board.metric)


def score_anchor(board: Scoreboard, table: str = "score") -> str:
    if board.benchmark.name:
        return slug(table, board.contest.suite, board.anchor)
    protocol = board.track.sample["identity"]["protocol"]
    return slug("across", protocol["name"], hash_json(protocol)[:6], board.anchor)


def slug(*parts: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", " ".join(parts).lower()))


def distinct_slug(name: str) -> str:
    """Return a slug that no other name has, even one that differs only in capitals or in accents."""
    return name if slug(name) == name else slug(name, hash_json(name)[:6])
