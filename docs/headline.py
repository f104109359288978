"""Tables and a picture of what each kind of help buys."""

import itertools
from collections import defaultdict
from statistics import fmean

from matplotlib.figure import Figure
from tabulate import tabulate

from dataeff_core.store.naming import method_of, spec_of
from dataeff_reports.boards.methods import head_name
from dataeff_reports.render.scale import PERCENT

POOL = 'learning-curve(unlabelled="all")'
WAYS = ("from scratch", "pre-trained", "with the unlabelled images", "and choosing what to label")
IN_COLOUR = (
    ("learning-curve", "patches"),
    ("learning-curve", "backbone"),
    (POOL, 'backbone(head="graph")'),
    ("budget-curve", 'backbone(head="graph") @ typical'),
)
ROWS = {
    "mnist": (
        ("learning-curve", "contour"),
        None,
        (POOL, 'outline(head="graph")'),
        ("budget-curve", 'outline(head="graph") @ typical'),
    ),
    "cifar10(batches=1)": IN_COLOUR,
    "eurosat": IN_COLOUR,
}
NAMES = {"mnist": "MNIST", "cifar10(batches=1)": "CIFAR-10", "eurosat": "EuroSAT"}
COLOURS = ("#8A8A8A", "#0072B2", "#009E73", "#D55E00")


def levers(board):
    """By kind of data: the baseline, then the best row as the head, the encoder and the names vary."""
    contest = board.contest
    plain = [score for score in board.scores if score.merit is not None and _is_plain(score)]
    without_names = [score for score in plain if "class names" not in score.row.league]
    steps = {
        f"the {board.baseline} on the default encoder": [s for s in plain if s.entrant is contest.baseline],
        "the best head": [score for score in without_names if score.entrant.is_head],
        "and the best encoders": without_names,
        "and the classes' names": plain,
    }
    rows = [[step] for step in steps]
    no_labels = ["the names alone, with no label"]
    for kind in contest.kinds:
        before = None
        for row, scores in zip(rows, steps.values(), strict=True):
            best = max(score.cell(kind).estimate.mean for score in scores if score.cell(kind))
            row.append(_lever_text(best, before))
            before = best
        kind_curves = [contest.curve(score.entrant, contest.tasks_of(kind)) for score in plain]
        at_zero = [curve[0].mean for curve in kind_curves if 0 in curve]
        no_labels.append(PERCENT.number(max(at_zero)) if at_zero else "–")
    header = [f"{board.metric.replace('_', ' ')} (%)", *contest.kinds]
    alignment = ["left"] + ["right"] * len(contest.kinds)
    return tabulate([*rows, no_labels], header, "pipe", disable_numparse=True, colalign=alignment)


def _is_plain(score):
    """Whether it is a head on some encoder that has no regularizer and does not see the test items."""
    trial = score.row.records[0]
    return head_name(trial) and trial["regularizer"]["name"] == "none" and not trial.get("transductive")


def _lever_text(best, before):
    if before is None:
        return PERCENT.number(best)
    if best == before:
        return "–"
    return f"{PERCENT.number(best)} ({PERCENT.number(best - before, '+')})"


def curves(records):
    """For each dataset and way, the mean accuracy (%) by the number of labels."""
    found = defaultdict(lambda: defaultdict(list))
    for record in records:
        dataset, row = str(spec_of(record, "dataset")), (str(spec_of(record, "protocol")), method_of(record))
        if row in ROWS.get(dataset, ()) and record["n_train"] <= 500:
            found[dataset, ROWS[dataset].index(row)][record["n_train"]].append(record["metrics"]["accuracy"])
    return {
        key: {size: 100 * fmean(scores[size]) for size in sorted(scores)} for key, scores in found.items()
    }


def table(records):
    means, columns = curves(records), list(itertools.product(ROWS, (10, 100)))
    rows = [
        [way, *(f"{means[name, n][size]:.1f}" if (name, n) in means else "–" for name, size in columns)]
        for n, way in enumerate(WAYS)
    ]
    header = ["accuracy (%), by labels in all", *(f"{NAMES[name]}, {size}" for name, size in columns)]
    return tabulate(rows, header, "pipe", disable_numparse=True, colalign=["left"] + ["right"] * len(columns))


def draw(records, path):
    figure, means = Figure(figsize=(11, 3.8), layout="constrained"), curves(records)
    for axes, name in zip(figure.subplots(1, len(ROWS)), ROWS, strict=True):
        for n, way in enumerate(WAYS):
            if curve := means.get((name, n)):
                axes.plot(curve.keys(), curve.values(), color=COLOURS[n], marker="osD^"[n], label=way)
        axes.set(xscale="log", xlabel="labels in all", ylabel="test accuracy (%)", title=NAMES[name])
        axes.set_xticks(sizes := [10, 20, 50, 100, 200, 500], map(str, sizes))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.legend(handles=axes.lines, frameon=False, loc="outside lower center", ncols=len(WAYS))
    figure.savefig(path, dpi=110)
