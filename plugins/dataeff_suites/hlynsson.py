"""Hlynsson, Escalante-B. and Wiskott, Measuring the Data Efficiency of Deep Learning Methods (2019)."""

from dataeff_core import Block, Published, Suite

_SOURCE = "Hlynsson, Escalante-B. and Wiskott (2019), arXiv:1907.02549, Table 1"
_LEARNERS = ("higsfa", "cnn1", "cnn2")

# Per class: accuracy in percent and its standard error, for each learner.
_TABLE_1 = {
    5: ((35.683, 0.430), (72.361, 0.365), (72.320, 0.094)),
    10: ((75.736, 0.222), (80.392, 0.241), (79.551, 0.175)),
    50: ((92.970, 0.050), (90.320, 0.101), (91.465, 0.070)),
    200: ((96.246, 0.027), (94.672, 0.062), (95.648, 0.051)),
    500: ((97.188, 0.013), (None, 0.046), (97.308, 0.054)),
    2000: ((97.887, 0.009), (98.247, 0.020), (98.571, 0.023)),
    4000: ((98.134, 0.008), (98.687, 0.014), (98.949, 0.015)),
}
_ROW_6000 = "The paper's table says 6000, more than the digit 5 has (5,421 images); its §4.1 says 4000."
_LOST = "The paper's mean is missing from the copy of it that was available."

_MNIST_CURVE = Suite(
    "Hlynsson et al. (2019), Table 1: HiGSFA and two CNNs along the MNIST learning curve.",
    (
        Block(
            datasets="mnist",
            learners=_LEARNERS,
            protocols=f"learning-curve(per_class={list(_TABLE_1)}, validation=1000)",
            repeats=100,
        ),
    ),
    tuple(
        Published(
            source=_SOURCE,
            dataset="mnist",
            learner=learner,
            protocol="learning-curve(validation=1000)",
            point={"per_class": per_class},
            metric="accuracy",
            mean=mean and mean / 100,
            spread=error / 100,
            repeats=100,
            note=_LOST if mean is None else _ROW_6000 if per_class == 4000 else "",
        )
        for per_class, row in _TABLE_1.items()
        for learner, (mean, error) in zip(_LEARNERS, row, strict=True)
    ),
)

_OMNIGLOT_CHALLENGES = Suite(
    "Hlynsson et al. (2019), §4.2: the three one-shot challenges, which the paper reports only as plots.",
    (
        Block(
            datasets="omniglot",
            learners=(*_LEARNERS, "nearest-neighbour"),
            protocols=(
                "one-shot(alphabets=[4,6,8,10,12], characters=8, samples=[4,16])",
                "one-shot(alphabets=8, characters=[4,6,8,10,12], samples=[4,16])",
            ),
            repeats=3,
        ),
    ),
)

_SLOW_FEATURES = Suite(
    "Hlynsson et al. (2019), §5: a fixed number of slow features, in place of the threshold.",
    (
        Block(
            datasets="mnist",
            learners="higsfa(slow_features=grid(None, [8, 4], [16, 8]))",
            protocols="learning-curve(per_class=[5,10,50,200], validation=1000)",
            repeats=5,
        ),
    ),
)

_CHALLENGE_0 = Suite(
    "Why HiGSFA wins challenge 0 at 4 samples: longer training for the CNNs, and shrinkage for HiGSFA.",
    (
        Block(
            datasets="omniglot",
            learners=(
                "higsfa",
                "higsfa-shrunk",
                "cnn1(epochs=grid(None, 80))",
                "cnn2(epochs=grid(None, 80))",
            ),
            protocols="one-shot(samples=4)",
            repeats=3,
        ),
    ),
)

SUITES = {
    "higsfa-slow-features": _SLOW_FEATURES,
    "omniglot-challenge-0": _CHALLENGE_0,
    "mnist-curve": _MNIST_CURVE,
    "omniglot-challenges": _OMNIGLOT_CHALLENGES,
}
