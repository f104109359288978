"""Belharbi, Chatelain, Hérault and Adam, Neural Networks Regularization Through Class-wise Invariant
Representation Learning (2017)."""

from collections.abc import Iterator, Mapping, Sequence

from dataeff_core import Block, Published, Suite

_SOURCE = "Belharbi, Chatelain, Hérault and Adam (2017), arXiv:1709.01867"
MNIST_IMG = "mnist-img(batches=1)"
"""The reference's own: its backgrounds come from one of CIFAR-10's five training files."""
_Table = Mapping[tuple[str, str, str], str]

# Error in percent ± standard deviation: validation then test, for each of the four training sizes.
_TABLES_1_AND_2: _Table = {
    (
        "mnist",
        "mlp",
        "none",
    ): "10.49±.031 11.24±.050 6.69±.039 7.17±.010 5.262±.030 5.63±.126 1.574±.016 1.66±.016",
    (
        "mnist",
        "mlp",
        "sed",
    ): "8.80±.093 9.50±.093 5.81±.104 6.24±.069 4.74±.065 5.05±.035 1.67±.043 1.73±.080",
    (
        "mnist",
        "mlp",
        "nmd",
    ): "10.32±.028 10.92±.094 6.69±.075 7.22±.059 5.34±.035 5.79±.045 1.44±.020 1.47±.020",
    (
        "mnist",
        "mlp",
        "as",
    ): "10.27±.068 10.71±.123 6.52±.044 6.89±.013 4.96±.041 5.25±.051 1.37±.023 1.37±.025",
    (
        "mnist",
        "lenet",
        "none",
    ): "6.25±.016 7.27±.033 3.65±.085 4.02±.073 2.62±.031 2.90±.058 1.31±.028 1.23±.024",
    (
        "mnist",
        "lenet",
        "sed",
    ): "4.54±.150 5.05±.115 2.70±.124 2.85±.082 2.06±.113 2.37±.105 0.97±.087 1.04±.060",
    (
        "mnist",
        "lenet",
        "nmd",
    ): "6.70±.040 4.60±.065 3.85±.032 4.30±.036 2.87±.045 3.14±.035 1.99±.043 2.075±.079",
    (
        "mnist",
        "lenet",
        "as",
    ): "6.72±.024 7.66±.024 3.86±.049 4.26±.049 2.80±.033 3.12±.021 1.75±.123 1.97±.063",
}
_TABLE_3: _Table = {
    (
        "mnist-noise",
        "lenet",
        "none",
    ): "9.62±.123 10.72±.116 5.95±.059 6.39±.032 4.92±.036 5.11±.012 1.90±.020 2.011±.018",
    (
        "mnist-noise",
        "lenet",
        "sed",
    ): "7.12±.200 7.74±.148 4.09±.130 4.62±.059 3.53±.117 3.98±.167 1.60±.107 1.64±.116",
    (
        "mnist-img",
        "lenet",
        "none",
    ): "13.88±.114 15.34±.124 8.34±.030 8.66±.024 6.64±.057 6.46±.033 2.53±.080 2.55±.007",
    (
        "mnist-img",
        "lenet",
        "sed",
    ): "10.30±.425 11.18±.290 6.19±.281 6.61±.212 5.37±.358 5.65±.310 2.15±.105 2.21±.032",
}
_MISPRINT = ("mnist", "lenet", "nmd", 1000, "error")


def _published(table: _Table, title: str, largest: int) -> Iterator[Published]:
    columns = [
        (size, metric) for size in (1000, 3000, 5000, largest) for metric in ("validation_error", "error")
    ]
    for (dataset, learner, hint), row in table.items():
        for (size, metric), cell in zip(columns, row.split(), strict=True):
            mean, deviation = map(float, cell.split("±"))
            is_misprint = (dataset, learner, hint, size, metric) == _MISPRINT
            yield Published(
                source=f"{_SOURCE}, {title}",
                dataset=dataset,
                learner=learner,
                regularizer=hint,
                protocol="fixed-subset",
                point={"size": size},
                metric=metric,
                mean=mean / 100,
                spread=deviation / 100,
                spread_kind="standard deviation",
                repeats=5,  # of 7, the best and the worst were dropped
                note="Probably a misprint, beside a validation error of 6.70." if is_misprint else "",
            )


def _with_cpu_twin(
    name: str, title: str, topic: str, table: _Table, largest: int, repeats_at_1000: int = 5
) -> dict[str, Suite]:
    datasets, learners, hints = (tuple(dict.fromkeys(column)) for column in zip(*table, strict=True))
    published = tuple(_published(table, title, largest))

    lighter = [MNIST_IMG if dataset == "mnist-img" else dataset for dataset in datasets]

    def block(datasets: Sequence[str], settings: str, sizes: list[int], repeats: int) -> Block:
        return Block(
            datasets=datasets,
            learners=[learner + settings for learner in learners],
            regularizers=hints,
            protocols=f"fixed-subset(sizes={sizes})",
            repeats=repeats,
        )

    shorter = (
        block(lighter, f"({_CPU})", [1000], repeats_at_1000),
        block(lighter, f"({_CPU})", [3000, 5000], 5),
    )
    twin = f"{name} for a CPU: 200 epochs, validated every 5th, up to 5,000 images."
    return {
        name: Suite(
            f"Belharbi et al. (2017), {title}: {topic}",
            (block(datasets, "", [1000, 3000, 5000, largest], 7),),
            published,
        ),
        f"{name}-cpu": Suite(twin, shorter, published),
    }


def _summed(epochs: int, sizes: list[int]) -> Suite:
    """The weight had the lowest validation error in studies/hint_steps.py."""
    block = Block(
        datasets=("mnist", "mnist-noise", MNIST_IMG),
        learners=f"lenet(epochs={epochs}, validate_every=5)",
        regularizers=("none", 'sed(order="sum", weight=0.01)'),
        protocols=f"fixed-subset(sizes={sizes})",
        repeats=3,
    )
    listed = " and ".join(f"{size:,}" for size in sizes)
    return Suite(f"SED added to the loss, in place of a step of its own, at {listed} images.", (block,))


_CPU = "epochs=200, validate_every=5"
_AT_1000 = "fixed-subset(sizes=1000)"

SUITES = {
    **_with_cpu_twin("hint-mnist", "Tables 1 and 2", "the three hints on MNIST.", _TABLES_1_AND_2, 50_000),
    **_with_cpu_twin(
        "hint-variants", "Table 3", "SED on MNIST with backgrounds.", _TABLE_3, 100_000, repeats_at_1000=7
    ),
    "hint-mnist-1000": Suite(
        "hint-mnist's plain and SED cells at 1,000 images. Plain networks are validated every 10th epoch.",
        tuple(
            Block(
                datasets="mnist",
                learners=(f"lenet{settings}", f"mlp{settings}"),
                regularizers=hint,
                protocols=_AT_1000,
                repeats=7,
            )
            for hint, settings in (("sed", ""), ("none", "(validate_every=10)"))
        ),
        tuple(
            cell
            for cell in _published(_TABLES_1_AND_2, "Tables 1 and 2", 50_000)
            if cell.point["size"] == 1000 and cell.regularizer in ("none", "sed")
        ),
    ),
    "hint-variants-1000": Suite(
        "hint-variants' SED cells at 1,000 images, with the paper's 400 epochs.",
        (
            Block(
                datasets=("mnist-noise", MNIST_IMG),
                learners="lenet",
                regularizers="sed",
                protocols=_AT_1000,
                repeats=7,
            ),
        ),
        tuple(
            cell
            for cell in _published(_TABLE_3, "Table 3", 100_000)
            if cell.point["size"] == 1000 and cell.regularizer == "sed"
        ),
    ),
    "hint-ablations": Suite(
        "Belharbi et al. (2017), beyond the tables: SED with ReLU, on lower layers, and with batch norm.",
        (
            Block(
                datasets="mnist",
                learners=[
                    f"lenet({_CPU}{more})" for more in ("", ', activation="relu"', ", batch_norm=True")
                ],
                regularizers=("none", "sed"),
                protocols=_AT_1000,
                repeats=3,
            ),
            Block(
                datasets="mnist",
                learners=f"lenet({_CPU})",
                regularizers='sed(layers=["h2", "h3"])',
                protocols=_AT_1000,
                repeats=3,
            ),
        ),
    ),
    "hint-summed-1000": _summed(100, [1000]),
    "hint-summed": _summed(50, [3000, 5000]),
    "hint-relu": Suite(
        "SED on ReLU networks, added to the loss, with a weight that each trial chooses on validation error.",
        tuple(
            Block(
                datasets="mnist",
                learners=learner,
                regularizers=("none", 'sed(order="sum", weight=tune(0.001, 0.01, 0.1))'),
                protocols=protocol,
                repeats=3,
            )
            for learner, protocol in (
                ('lenet(activation="relu", epochs=100, validate_every=5)', _AT_1000),
                ("cnn1(min_steps=1500)", "learning-curve(per_class=[10,50], validation=100)"),
            )
        ),
    ),
    "invariance": Suite(
        "Belharbi et al. (2017), §4.3: how invariant each layer of the MLP is while it learns 1 against 7.",
        (Block(datasets="mnist", learners="mlp(epochs=10)", protocols="invariance"),),
    ),
}
