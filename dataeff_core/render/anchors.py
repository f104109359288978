"""Names for tables, in links and in LaTeX. They follow from what a table is of, so new results keep them."""

import re

from dataeff_core.analysis.overview import Overview
from dataeff_core.analysis.ranking import Board
from dataeff_core.analysis.tracks import Track
from dataeff_core.base.digests import hash_json
from dataeff_core.store.reading import setting_of


def track_anchor(track: Track) -> str:
    sample, is_together = track.sample, any(row.league for row in track.rows)
    apart: list[object] = (
        [False, False] if is_together else [sample["pretrained"], sample.get("transductive", False)]
    )
    apart += ["class names"] * (not is_together and sample.get("uses_class_names", False))
    apart += [track.condition, sample["point"]] * bool(track.condition)
    apart += [track.unit] * track.title.endswith(f" · by {track.unit}")
    digest = hash_json([hash_json(setting_of(sample)), apart])[:6]
    return slug(sample["dataset"]["name"], sample["protocol"]["name"], digest)


def board_anchor(board: Board) -> str:
    anchor = track_anchor(board.track)
    return anchor if board.is_headline else slug(anchor, board.metric)


def overview_anchor(overview: Overview) -> str:
    protocol = overview.boards[0].track.sample["identity"]["protocol"]
    return slug("across", protocol["name"], hash_json(protocol)[:6])


def slug(*parts: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", " ".join(parts).lower()))
