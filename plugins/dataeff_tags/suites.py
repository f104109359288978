"""The benchmark for tags: three tasks and one score."""

from collections.abc import Sequence

from dataeff_core import Benchmark, BenchmarkTask, Block, Suite

_TASKS = tuple(
    BenchmarkTask(title, "texts", dataset, "sentences", fingerprint=fingerprint, encoder_revision=1)
    for title, dataset, fingerprint in [
        ("NLU++ banking", "nlupp-banking", "8521e6fae5edce23"),
        ("NLU++ hotels", "nlupp-hotels", "d3b071724365f78b"),
        ("GoEmotions", "goemotions", "2acb7d8b28584ba1"),
    ]
)
_BENCHMARK = Benchmark(
    name="standard-tags",
    version=1,
    tasks=_TASKS,
    protocol="standard-labels-curve",
    sizes=(32, 64, 128, 256),
    baseline="tag-logistic",
    draws="Labelled items are drawn at random, whatever their tags, so a rare tag may have no example.",
    disclosures={"tag-kernel": "It was developed on these tasks' pools."},
)
_LONG_CURVE = (360, 480)
"""The pool of NLU++ hotels has 493 items."""

_E5 = 'model="intfloat/e5-small-v2"'
_HEADS = [f"sentences(head={head})" for head in ("mteb-knn", "tag-logistic", "forest", "tag-kernel")]
_BASELINE = "sentences(head=tag-logistic)"
_WITHOUT_NAMES = "sentences(head=tag-kernel)"
_WITH_NAMES = "sentences(names=True, head=tag-kernel)"
_OTHER_LEARNERS = [
    "sentences(names=True, head=tag-logistic)",
    _WITH_NAMES,
    f"sentences({_E5}, head=tag-logistic)",
    f"sentences({_E5}, head=tag-kernel)",
    f"sentences({_E5}, names=True, head=tag-kernel)",
    f"joined(encoders=[sentences({_E5}, names=True), ngrams(names=True)], head=tag-kernel)",
    "ngrams(width=2048, names=True, head=tag-kernel)",
    "tfidf",
]


def _blocks(
    learners: Sequence[str],
    *,
    # Zero labels is a further point for the learners that can do without, and no part of the score.
    sizes: Sequence[int] = (0, *_BENCHMARK.sizes),
    selectors: Sequence[str] = ("random",),
    tasks: Sequence[BenchmarkTask] = _TASKS,
    dev: bool = False,
) -> list[Block]:
    settings = f"labels={list(sizes)}"
    if dev:
        settings += ", dev=True"
    protocol = f"{_BENCHMARK.protocol}({settings})"
    return [
        Block(datasets=task.dataset, learners=learners, protocols=protocol, selectors=selectors, repeats=5)
        for task in tasks
    ]


def _reference() -> list[Block]:
    return [
        *_blocks([*_HEADS, *_OTHER_LEARNERS]),
        *_blocks([_BASELINE], sizes=_LONG_CURVE),
        *_blocks([_BASELINE, _WITHOUT_NAMES, _WITH_NAMES], dev=True),
        *_blocks([_WITHOUT_NAMES], selectors=["margin", "entropy", "herding", "unsure-herding"]),
        *_blocks([_WITH_NAMES], selectors=["unsure-herding"]),
        # The authors of NLU++ train on a twentieth of it, which for banking is about 100 items.
        *_blocks([*_HEADS, *_OTHER_LEARNERS], sizes=[100], tasks=_TASKS[:1]),
    ]


SUITES = {
    "standard-tags": Suite(
        "One score on three sets of texts that have any number of tags each. Enter with --head, or with -l.",
        # So a head enters twice: like any other, and among those that know the tags' names.
        _blocks(["sentences", "sentences(names=True)"]),
        benchmark=_BENCHMARK,
    ),
    "standard-tags-reference": Suite(
        "Every shipped row of standard-tags.", _reference(), benchmark=_BENCHMARK
    ),
}
