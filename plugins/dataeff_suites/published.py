"""Figures that others published on the suites' data, and how their setting differs from ours."""

from typing import Any

from dataeff_core import Published


def _curve(key: str, percents: dict[int, float], **fields: Any) -> list[Published]:
    return [
        Published(point={key: size}, metric="accuracy", mean=round(percent / 100, 6), **fields)
        for size, percent in percents.items()
    ]


_CIFAR = {"dataset": "cifar10(batches=1)", "protocol": "learning-curve"}
_OTHER_DRAWS = "The authors' own draws; ours come from the first 10,000 training images."
_GAUTHIER = {**_CIFAR, "learner": "patches", "source": "Gauthier et al. (2022)"}
_BRIGATO = {**_CIFAR, "learner": "patches", "source": "Brigato et al., the DEIC benchmark"}
_NO_OUTSIDE_DATA = f"No outside data. {_OTHER_DRAWS}"
_CIFAIR = "On ciFAIR-10, a variant of CIFAR-10, and with no outside data."

_FROM_SCRATCH = (
    *_curve(
        "per_class",
        {10: 36.0, 50: 48.1, 100: 53.3},
        name="scattering, linear",
        note=_NO_OUTSIDE_DATA,
        **_GAUTHIER,
    ),
    *_curve(
        "per_class",
        {10: 43.6, 50: 63.1, 100: 70.1},
        name="learned scattering, wide ResNet",
        note=_NO_OUTSIDE_DATA,
        **_GAUTHIER,
    ),
    *_curve("per_class", {50: 55.2}, name="tuned wide ResNet", note=_CIFAIR, **_BRIGATO),
    *_curve("per_class", {50: 58.0}, name="the best of DEIC", note=_CIFAIR, **_BRIGATO),
)
_MIEB = _curve(
    "per_class",
    {16: 92.95},
    name="dinov2-small in MIEB",
    learner="backbone",
    source="Xiao et al. (2025), MIEB",
    note=f"The same pre-trained model, with MIEB's own probe. {_OTHER_DRAWS}",
    **_CIFAR,
)

_MNIST_POOL = {
    "dataset": "mnist",
    "learner": 'outline(head="graph")',
    "protocol": 'learning-curve(unlabelled="all")',
}
_READS_HIGH = (
    "Ours has features designed for handwriting, and the constants of its graph were picked "
    "with MNIST's test set in view, so it reads a little high."
)
_POOL = (
    *_curve(
        "per_class",
        {1: 96.5, 10: 97.2},
        name="Poisson MBO",
        source="Calder et al. (2020)",
        note="It is transductive, so its graph holds the images that it is scored on, and it knows the "
        f"sizes of the classes. {_READS_HIGH}",
        **_MNIST_POOL,
    ),
    *_curve(
        "per_class",
        {10: 99.1},
        name="ladder network",
        source="Rasmus et al. (2015), Semi-Supervised Learning with Ladder Networks, arXiv:1507.02672",
        note=_READS_HIGH,
        **_MNIST_POOL,
    ),
)

_CHOSEN = _curve(
    "labels",
    {10: 93.2},
    name="TypiClust",
    source="Hacohen et al. (2022)",
    dataset="cifar10(batches=1)",
    learner='backbone(head="graph")',
    selector="typical",
    protocol="budget-curve",
    note="It has no pre-training, and ours has. Our pool is 10,000 images.",
)

_LAKE = [
    Published(
        source="Lake, Salakhutdinov and Tenenbaum (2015)",
        name=name,
        dataset="omniglot(size=105)",
        learner="contour",
        protocol="lake-runs",
        point={},
        metric="error",
        mean=error,
        note=note,
    )
    for name, error, note in (
        ("people", 0.045, ""),
        (
            "Bayesian program learning",
            0.033,
            "Ours sees only each run's examples, with no background training.",
        ),
    )
]

FIGURES = {
    "domains": (*_FROM_SCRATCH, *_MIEB),
    "cifar-probe": _MIEB,
    "mnist-pool": _POOL,
    "choose-labels": _CHOSEN,
    "lake-runs": _LAKE,
}
