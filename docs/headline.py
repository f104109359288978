"""A table and a picture of what each kind of help buys, against the labels in all."""

import itertools
from collections import defaultdict
from statistics import fmean

from matplotlib.figure import Figure
from tabulate import tabulate

from dataeff_core.store.naming import method_of, spec_of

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
