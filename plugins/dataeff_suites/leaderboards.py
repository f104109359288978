"""Suites that neither paper has."""

from dataeff_core import Block, Published, Suite
from dataeff_suites.belharbi import MNIST_IMG

_CNNS = ("cnn1(min_steps=1500)", "cnn2(min_steps=1500)")
_LEARNERS = ("contour", "higsfa-shrunk", "higsfa(min_steps=5000)", *_CNNS, "nearest-neighbour", "logistic")
_STRICT = "learning-curve(per_class=[1,2,5,10,20,50,100,200])"

SUITES = {
    "quickstart": Suite(
        "A first leaderboard on scikit-learn's digits: no download, about a minute.",
        (
            Block(
                datasets="digits",
                learners=(
                    "contour",
                    "higsfa-shrunk",
                    "higsfa(min_steps=100)",
                    "cnn1(min_steps=100)",
                    "nearest-neighbour",
                    "logistic",
                ),
                protocols="learning-curve(per_class=[2,5,20])",
                repeats=3,
            ),
        ),
    ),
    "mnist-strict": Suite(
        "The leaderboard from scratch: MNIST with 1 to 200 labels per class, and none for validation.",
        (Block(datasets="mnist", learners=(*_LEARNERS, "patches"), protocols=_STRICT, repeats=20),),
    ),
    "fashion-strict": Suite(
        "mnist-strict on Fashion-MNIST.",
        (Block(datasets="fashion-mnist", learners=_LEARNERS, protocols=_STRICT, repeats=5),),
    ),
    "lake-runs": Suite(
        "Lake's 20 one-shot runs, with no background training. Published errors: people 4.5%, BPL 3.3%.",
        (
            Block(
                datasets="omniglot(size=105)",
                learners=("contour", "hausdorff", "nearest-neighbour"),
                protocols="lake-runs",
                repeats=3,
            ),
            Block(
                datasets="omniglot",
                learners=(
                    "contour",
                    "higsfa-shrunk",
                    "higsfa",
                    "cnn1(min_steps=100)",
                    "cnn2(min_steps=100)",
                    "lenet(epochs=100)",
                    "mlp(epochs=100)",
                    "nearest-neighbour",
                    "logistic",
                ),
                protocols="lake-runs",
                repeats=3,
            ),
        ),
        (
            Published(
                source="Lake, Salakhutdinov and Tenenbaum (2015)",
                dataset="omniglot(size=105)",
                learner="hausdorff",
                protocol="lake-runs",
                point={},
                metric="error",
                mean=0.388,
            ),
        ),
    ),
    "backgrounds": Suite(
        "Where a prior for clean handwriting fails: digits over noise and over photographs.",
        (
            Block(
                datasets=("mnist-noise", MNIST_IMG),
                learners=("contour", "higsfa-shrunk", _CNNS[0], "logistic"),
                protocols="learning-curve(per_class=50)",
                repeats=2,
            ),
        ),
    ),
    "hint-cnn": Suite(
        "The hints and augmentation on CNN-1 and CNN-2, along the MNIST curve with no validation labels.",
        (
            Block(
                datasets="mnist",
                learners=_CNNS,
                regularizers=("none", "sed", "nmd", "as", "augment"),
                protocols="learning-curve(per_class=[5,10,50,200])",
                repeats=5,
            ),
            Block(
                datasets="mnist",
                learners=_CNNS[0],
                regularizers="supcon",
                protocols="learning-curve(per_class=[10,50])",
                repeats=10,
            ),
        ),
    ),
}
