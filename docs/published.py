"""Short tables that set measured figures beside published ones."""

from claims import Scores
from tabulate import tabulate

from dataeff_core.analysis import measure
from dataeff_reports.render.scale import Scale

PERCENT = Scale(factor=100, digits=2)
NAMES = {
    "higsfa": "HiGSFA",
    "cnn1": "CNN-1",
    "cnn2": "CNN-2",
    "lenet": "LeNet",
    "lenet + sed": "LeNet with the hint",
}
ZERO_SHOT = 'backbone(head="zero-shot", model="google/siglip-base-patch16-224", names=True)'


def papers(learning_curve, hints):
    """Return the two papers' headline results, from the reproduced cells of their suites."""
    experiments = {
        "Hlynsson et al.: accuracy with 50 labels per class": [
            cell for cell in learning_curve if cell.published.point == {"per_class": 50}
        ],
        "Belharbi et al.: error with 1,000 labels": [
            cell for cell in hints if cell.published.metric == "error" and cell.published.method in NAMES
        ],
    }
    rows = []
    for experiment, cells in experiments.items():
        for cell in cells:
            title = experiment if cell is cells[0] else ""
            paper = cell.published
            rows.append(
                [title, NAMES[paper.method], PERCENT.number(paper.mean), PERCENT.interval(cell.measured)]
            )
    return _table(rows, ["on MNIST (%)", "method", "published", "measured here"])


def checks(records):
    """Return the accuracies of models and classifiers that MTEB or MIEB has also run."""

    def accuracy(dataset, protocol, method, size):
        terms = Scores(records, dataset, protocol).of(method, size)
        return f"{100 * measure(terms, 'accuracy').on_this_test_set.mean:.1f}"

    minilm = accuracy("banking77", "learning-curve", 'sentences(head="mteb-logistic")', 8)
    dinov2 = accuracy("cifar10(batches=1)", "learning-curve", "backbone", 16)
    rows = [
        ["all-MiniLM-L6-v2 with MTEB's classifier, 8 labels per class", "Banking77", "80.04", minilm],
        ["DINOv2-small with a linear probe, 16 labels per class", "CIFAR-10", "92.95", dinov2],
    ]
    for title, dataset, figure in (
        ("MNIST", "mnist", "83.6"),
        ("CIFAR-10", "cifar10(batches=1)", "92.6"),
        ("EuroSAT", "eurosat", "41.1"),
    ):
        rows.append(
            ["SigLIP-base, zero-shot", title, figure, accuracy(dataset, "standard-curve", ZERO_SHOT, 0)]
        )
    return _table(rows, ["accuracy (%)", "dataset", "published", "measured here"])


def _table(rows, header):
    return tabulate(rows, header, "pipe", disable_numparse=True, colalign=["left", "left", "right", "right"])
