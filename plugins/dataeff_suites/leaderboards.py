"""Suites that neither paper has."""

from dataeff_core import Block, Suite

_CNNS = ("cnn1(min_steps=500)", "cnn2(min_steps=500)")
_LEARNERS = ("contour", "higsfa-shrunk", "higsfa(min_steps=500)", *_CNNS, "nearest-neighbour", "logistic")
_STRICT = "learning-curve(per_class=[1,2,5,10,20,50,100,200])"

SUITES = {
    "quickstart": Suite(
        "A first leaderboard on scikit-learn's digits: no download, under a minute.",
        (
            Block(
                datasets="digits",
                learners=(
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
        "The main leaderboard: MNIST with 1 to 200 labels per class, and none for validation.",
        (Block(datasets="mnist", learners=_LEARNERS, protocols=_STRICT, repeats=20),),
    ),
    "fashion-strict": Suite(
        "mnist-strict on Fashion-MNIST.",
        (Block(datasets="fashion-mnist", learners=_LEARNERS, protocols=_STRICT, repeats=5),),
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
        ),
    ),
}
