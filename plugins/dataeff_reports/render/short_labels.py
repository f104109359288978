"""Short labels for a benchmark's rows under other encoders, as in `consensus on resnet-50, names`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from dataeff_core import Record
from dataeff_core.base import Spec
from dataeff_core.store import method_of
from dataeff_reports.benchmarks.contest import Contest
from dataeff_reports.benchmarks.factors import EncoderBoard
from dataeff_reports.benchmarks.scoreboard import Scoreboard
from dataeff_reports.boards.methods import encoder_of, encoder_parts, head_method, head_name
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.renaming import renamed_board


def with_short_labels(board: Scoreboard) -> Scoreboard:
    return renamed_board(board, short_labels(board))


def named_as_entrants(boards: Iterable[Board], scoreboards: Sequence[Scoreboard]) -> list[Board]:
    """Return the boards, in which the rows of a benchmark's tasks go by their labels in its table."""
    scores = [score for board in scoreboards for score in board.scores]
    labels = {trial["id"]: score.row.label for score in scores for trial in score.row.records}
    renamed = []
    for board in boards:
        rows = [standing.row for standing in board.standings]
        unnamed = [row for row in rows if row.label == method_of(row.records[0])]  # the user's names stay
        names = {row.label: labels.get(row.records[0]["id"], row.label) for row in unnamed}
        renamed.append(renamed_board(board, _distinct(names, [row.label for row in rows])))
    return renamed


def short_labels(board: Scoreboard) -> dict[str, str]:
    """Return the short label of each row that has one, by its full label."""
    labels = [score.row.label for score in board.scores]
    if isinstance(board, EncoderBoard):
        models = _default_models(board.contest)
        trials = [score.row.records[0] for score in board.scores]
        short = {str(encoder_of(each)): _encoder_text(each, models) for each in trials if head_name(each)}
    else:
        short = _entrants_labels(board.contest)
    return _distinct(short, labels)


def full_label(text: str, contests: Iterable[Contest]) -> str:
    """Return the label that a short one stands for. Any other text stays as it is."""
    for contest in contests:
        for label, short in _entrants_labels(contest).items():
            if short == text:
                return label
    return text


def _entrants_labels(contest: Contest) -> dict[str, str]:
    models = _default_models(contest)
    short = {}
    for entrant in contest.entrants:
        trial = entrant.samples[0]
        if head_name(trial) and not entrant.is_head:
            version = entrant.row.label.removeprefix(method_of(trial))
            short[entrant.row.label] = f"{head_method(trial)} on {_encoder_text(trial, models)}{version}"
    return _distinct(short, [entrant.row.label for entrant in contest.entrants])


def _distinct(short: Mapping[str, str], labels: Iterable[str]) -> dict[str, str]:
    """Return the short forms of these labels, but for those that two rows would share."""
    shown = {label: short.get(label, label) for label in labels}
    counts = Counter(shown.values())
    return {label: text for label, text in shown.items() if text != label and counts[text] == 1}


def _default_models(contest: Contest) -> dict[str, object]:
    """Return the model that each encoder loads unless it is given one."""
    trials = (trial for entrant in contest.entrants for trial in entrant.samples)
    return {
        trial["learner"]["name"]: trial["learner"]["params"].get("model")
        for trial in trials
        if "model" not in trial["identity"]["learner"]["params"]
    }


def _encoder_text(trial: Record, default_models: Mapping[str, object]) -> str:
    """Name the trial's encoders by their models, with any further parameters."""
    parts = encoder_parts(trial)
    texts = []
    for part in parts:
        params = dict(part.params)
        name = part.name
        model = params.get("model", default_models.get(name))
        if model and isinstance(model, str):
            name = PurePosixPath(model).name
            params.pop("model", None)
        if params.get("names") is True:
            del params["names"]
        texts.append(str(Spec(name, params)))
    has_names = any(part.params.get("names") is True for part in parts)
    return " + ".join(texts) + (", names" if has_names else "")
