"""The benchmark for numbers: five tasks and one score."""

from collections.abc import Sequence

from dataeff_core import Benchmark, BenchmarkTask, Block, Suite

_TASKS = tuple(
    BenchmarkTask(title, kind, dataset, encoder, fingerprint=fingerprint, encoder_revision=1)
    for title, kind, dataset, encoder, fingerprint in (
        ("Concrete", "tables", "concrete", "raw", "f145382ed95c3960"),
        ("Wine", "tables", "wine", "raw", "14ce1190630a8b26"),
        ("Abalone", "tables", "abalone", "raw", "30da037496d467cf"),
        ("Airfoil", "tables", "airfoil", "raw", "07f1e8fed456f9e4"),
        ("EmoBank", "texts", "emobank", "sentences", "b101e6e521a72895"),
    )
)
_DEVELOPED_HERE = "It was developed on these tasks' pools, among other data."
_BENCHMARK = Benchmark(
    name="standard-numbers",
    version=1,
    tasks=_TASKS,
    protocol="standard-labels-curve",
    sizes=(8, 16, 32, 64, 128),
    baseline="ridge",
    draws="The labels are drawn at random from the pool, unless the row names a selector.",
    disclosures={
        "blend": _DEVELOPED_HERE,
        "gaussian-process": "It has the priors of blend, which was developed on these tasks' pools.",
    },
)
_LONG_CURVE = (256, 512)
_BASELINE_AND_DEFAULT = ("ridge", "blend")
_OTHER_ENCODERS = {
    "tables": 'columns(head="{}")',
    "texts": 'sentences(model="intfloat/e5-small-v2", head="{}")',
}
"""Learners with a gap for the head."""


def _blocks(
    heads: Sequence[str],
    *,
    selectors: Sequence[str] = ("random",),
    sizes: Sequence[int] = _BENCHMARK.sizes,
    dev: bool = False,
    other_encoders: bool = False,
) -> list[Block]:
    settings = f"labels={list(sizes)}, dev=True" if dev else f"labels={list(sizes)}"
    blocks = []
    for task in _TASKS:
        learner = _OTHER_ENCODERS[task.kind] if other_encoders else f'{task.encoder}(head="{{}}")'
        block = Block(
            datasets=task.dataset,
            learners=[learner.format(head) for head in heads],
            protocols=f"{_BENCHMARK.protocol}({settings})",
            selectors=selectors,
            repeats=5,
        )
        blocks.append(block)
    return blocks


_REFERENCE = [
    *_blocks(["ridge", "knn", "forest", "gaussian-process", "blend"]),
    *_blocks(["ridge"], sizes=_LONG_CURVE),
    *_blocks(_BASELINE_AND_DEFAULT, dev=True),
    *_blocks(_BASELINE_AND_DEFAULT, selectors=["herding", "variance-reduction"]),
    *_blocks(_BASELINE_AND_DEFAULT, other_encoders=True),
]

SUITES = {
    "standard-numbers": Suite(
        "One score for predicting a number, on four tables and a set of sentences. Enter with --head or -s.",
        _blocks([_BENCHMARK.baseline]),
        benchmark=_BENCHMARK,
        main=True,
    ),
    "standard-numbers-reference": Suite(
        "Every shipped row of standard-numbers.", _REFERENCE, benchmark=_BENCHMARK
    ),
}
