"""The README's picture of what the head, the encoder, the classes' names and a selector each buy."""

import attrs
from matplotlib.figure import Figure

from dataeff_reports.boards.methods import head_name

PICTURE = "docs/levers.png"
LEVERS = ("a better head", "then better encoders", "then the classes' names")
SELECTOR = "choosing what to label"
LEVER_COLOUR, SELECTOR_COLOUR, TEXT_COLOUR = "#0072B2", "#D55E00", "#222222"


@attrs.frozen(kw_only=True)
class Gains:
    """The probe's score on one kind of data, and the points that each lever adds."""

    probe: float
    levers: list[float]
    selector: float


def gains(standard, active):
    """Return the gains on each kind of data, from the boards of `standard` and `standard-active`."""
    plain = [score for score in standard.scores if _is_plain(score)]
    without_names = [score for score in plain if "class names" not in score.row.league]
    heads = [score for score in without_names if score.entrant.is_head]
    baseline = [score for score in heads if score.entrant is standard.contest.baseline]
    with_selectors = [score for score in active.scores if _is_plain(score)]
    at_random = [score for score in with_selectors if "selector" not in score.row.records[0]]

    found = {}
    for kind in standard.contest.kinds:
        probe, head, encoder, names = (_best(rows, kind) for rows in (baseline, heads, without_names, plain))
        found[kind] = Gains(
            probe=probe,
            levers=[head - probe, encoder - head, names - encoder],
            selector=_best(with_selectors, kind) - _best(at_random, kind),
        )
    return found


def _is_plain(score):
    """Whether it is a ranked head on some encoder, with no regularizer and no view of the test items."""
    trial = score.row.records[0]
    if score.merit is None or trial.get("transductive"):
        return False
    return head_name(trial) and trial["regularizer"]["name"] == "none"


def _best(scores, kind):
    return 100 * max(score.cell(kind).estimate.mean for score in scores if score.cell(kind))


def as_picture_link(gains_by_kind):
    """Return the picture in Markdown, with its figures as the text for those who cannot see it."""
    sentences = []
    for kind, found in gains_by_kind.items():
        pairs = zip([*LEVERS, SELECTOR], [*found.levers, found.selector], strict=True)
        added = ", ".join(f"{lever} {gain:+.1f}" for lever, gain in pairs if gain)
        sentences.append(f"On {kind} the probe scores {found.probe:.1f}%: {added}.")
    return f"![{' '.join(sentences)}]({PICTURE})"


def draw(gains_by_kind, path):
    figure = Figure(figsize=(9, 2.6), layout="constrained")
    panels = figure.subplots(1, len(gains_by_kind), sharex=True, sharey=True)
    places = [0, 1, 2, 3.4]  # the selector stands apart, since its gain is from another benchmark
    colours = [LEVER_COLOUR] * len(LEVERS) + [SELECTOR_COLOUR]
    for axes, (kind, found) in zip(panels, gains_by_kind.items(), strict=True):
        points = [*found.levers, found.selector]
        bars = axes.barh(places, points, height=0.66, color=colours)
        texts = [f"{gain:+.1f}" if gain else "does not apply" for gain in points]
        axes.bar_label(bars, texts, padding=4, color=TEXT_COLOUR, fontsize=11)
        axes.set_title(f"{kind.capitalize()}: the probe has {found.probe:.0f}%", loc="left", fontsize=11)
        axes.set_xticks([])
        axes.margins(x=0.25)
        axes.tick_params(axis="y", length=0, labelsize=11)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].set_yticks(places, [*LEVERS, SELECTOR])
    panels[0].invert_yaxis()
    figure.supxlabel("Points of balanced accuracy gained, with 1 to 16 labels per class", fontsize=11)
    figure.savefig(path, dpi=160)
