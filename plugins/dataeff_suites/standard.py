"""The standard benchmark: twelve tasks and one score, for heads, for selectors, and on corrupted data."""

from collections.abc import Mapping, Sequence

import attrs

from dataeff_core import Benchmark, BenchmarkTask, Block, Suite

_ENCODERS = {"images": "backbone", "texts": "sentences", "tables": "raw"}
_DATASETS = {
    "images": {
        "MNIST": "mnist",
        "CIFAR-10": "cifar10(batches=1)",
        "EuroSAT": "eurosat",
        "pneumonia": 'medmnist(name="pneumonia")',
    },
    "texts": {"Banking77": "banking77", "TREC": "trec", "SST-2": "sst2", "AG News": "ag-news"},
    "tables": {"Letter": "letter", "Adult": "adult", "Car": "car", "Heart": "heart"},
}
_FINGERPRINTS = {
    "MNIST": "71a3116369afb0f0",
    "CIFAR-10": "31b8f71a90ce24e8",
    "EuroSAT": "739b34b42698a14b",
    "pneumonia": "2192639bb084977f",
    "Banking77": "dca1ca517396f46d",
    "TREC": "4501532305a4797c",
    "SST-2": "872b53418a2b24d6",
    "AG News": "c2b18e4b04897b8c",
    "Letter": "f244f0d428f01b4f",
    "Adult": "409eb15fe8ce0822",
    "Car": "215a25d3275e5bf1",
    "Heart": "212e4cc1e49f518d",
}
_TASKS = tuple(
    BenchmarkTask(title, kind, dataset, _ENCODERS[kind], fingerprint=_FINGERPRINTS[title], encoder_revision=1)
    for kind, tasks in _DATASETS.items()
    for title, dataset in tasks.items()
)
_CONDITIONS = {
    "wrong labels": "noise=0.2",
    "long tail": "tail=10",
    "strangers": "strangers=0.5",
    "copies": "copies=12",
}
_CONTROLS = {"strangers": "strangers=0.5, control=True"}
_MEANINGS = {
    "wrong labels": "A fifth of the labels name another class.",
    "long tail": "The pool's classes are uneven: they keep from all of their items down to a tenth.",
    "strangers": (
        "Half of the classes occur only in the pool, and are neither labelled nor tested. Fewer classes are "
        "easier to tell apart, so its scores are set against those on the same classes with a clean pool."
    ),
    "copies": "The pool has a twelfth of its items, each twelve times.",
}

_ON_MNIST = "a graph whose constants were chosen while looking at test scores on MNIST"
_DISCLOSURES = {
    "consensus": (
        "It was developed on these tasks' training items, and one of its rules was added for the task Car. "
        f"It uses {_ON_MNIST}."
    ),
    **dict.fromkeys(["graph", "spreading", "poisson"], f"It uses {_ON_MNIST}."),
}

_STANDARD = Benchmark(
    name="standard",
    version=1,
    tasks=_TASKS,
    protocol="standard-curve",
    sizes=(1, 2, 4, 8, 16),
    draws="It draws equal classes: each gets the same number of labels.",
    disclosures=_DISCLOSURES,
)
_ACTIVE = attrs.evolve(
    _STANDARD,
    name="standard-active",
    protocol="standard-active-curve",
    draws="Its classes are unequal, so the probe scores lower than in standard, which draws equal classes.",
)
_ROBUST = attrs.evolve(
    _STANDARD,
    name="standard-robust",
    sizes=(2, 8),
    conditions={title: f"standard-curve({setting})" for title, setting in _CONDITIONS.items()},
    controls={title: f"standard-curve({setting})" for title, setting in _CONTROLS.items()},
    meanings=_MEANINGS,
)
_LONG_CURVE = (32, 64, 128)

_HEADS = (
    "probe",
    "nearest-mean",
    "kernel",
    "graph",
    "simpleshot",
    "soft-kmeans",
    "spreading",
    "poisson",
    "tim",
    "laplacianshot",
    "forest",
    "sparse-logistic",
    "mteb-logistic",
    "consensus",
)
_SELECTORS = (
    "random",
    "typical",
    "coreset",
    "margin",
    "entropy",
    "badge",
    "probcover",
    "herding",
    "unsure-herding",
)
_WHOLE_LEARNERS = {"images": ("patches", "higsfa", "higsfa-shrunk", "cnn1", "cnn2"), "texts": ("tfidf",)}
_SIGLIP = 'model="google/siglip-base-patch16-224"'
_E5 = 'model="intfloat/e5-small-v2"'
_OTHER_ENCODERS = {
    "images": (f"backbone({_SIGLIP}, head={{}})", 'backbone(model="microsoft/resnet-50", head={})'),
    "texts": (
        f"sentences({_E5}, head={{}})",
        'sentences(model="sentence-transformers/all-mpnet-base-v2", head={})',
    ),
    "tables": ("columns(head={})",),
}
"""Learners with a gap for the head, like those below."""
_WITH_NAMES = {
    "images": (f"backbone({_SIGLIP}, names=True, head={{}})",),
    "texts": (f"sentences({_E5}, names=True, head={{}})",),
}
_FOR_CONSENSUS = {
    "images": (
        f"joined(encoders=[backbone({_SIGLIP}), backbone], head={{}})",
        f"joined(encoders=[backbone({_SIGLIP}, names=True), backbone], head={{}})",
    ),
    "texts": (
        f"joined(encoders=[sentences({_E5}), sentences], head={{}})",
        f"joined(encoders=[sentences({_E5}, names=True), sentences(names=True)], head={{}})",
    ),
}
_RIVALS = ("zero-shot", "tip-adapter", "proker", "clap")
_HINTS = ("none", "sed", "nmd", "as", "supcon")


def _blocks(
    benchmark: Benchmark,
    heads: Sequence[str] = (),
    selectors: Sequence[str] = ("random",),
    sizes: Sequence[int] = (),
) -> list[Block]:
    # Zero labels is a further point for the learners that can do without, and no part of the score.
    zero = [0] if benchmark is _STANDARD else []
    per_class = f"per_class={list(sizes or [*zero, *benchmark.sizes])}"
    settings = [per_class]
    if benchmark.conditions:
        settings += [f"{per_class}, {setting}" for setting in (*_CONDITIONS.values(), *_CONTROLS.values())]
    return [
        Block(
            datasets=task.dataset,
            learners=[f'{task.encoder}(head="{head}")' for head in heads] or task.encoder,
            protocols=[f"{benchmark.protocol}({setting})" for setting in settings],
            selectors=selectors,
            repeats=5,
        )
        for task in benchmark.tasks
    ]


def _by_kind(learners: Mapping[str, Sequence[str]], heads: Sequence[str] = ("",)) -> list[Block]:
    """Return the standard blocks with these learners for each kind of data, under each of the heads."""
    return [
        attrs.evolve(block, learners=[text.format(head) for text in learners[task.kind] for head in heads])
        for task, block in zip(_TASKS, _blocks(_STANDARD), strict=True)
        if task.kind in learners
    ]


def _reference() -> list[Block]:
    both = ["probe", "consensus"]
    on_dev = [
        attrs.evolve(block, protocols=f"{_STANDARD.protocol}(per_class={list(_STANDARD.sizes)}, dev=True)")
        for block in _blocks(_STANDARD, both)
    ]
    return [
        *_blocks(_STANDARD, _HEADS),
        *_blocks(_STANDARD, sizes=_LONG_CURVE),
        *on_dev,
        *_by_kind(_WHOLE_LEARNERS),
        *_by_kind(_OTHER_ENCODERS, both),
        *_by_kind(_WITH_NAMES, [*_RIVALS, "consensus"]),
        *_by_kind(_FOR_CONSENSUS, ["consensus"]),
        *(attrs.evolve(block, regularizers=_HINTS) for block in _blocks(_STANDARD, ["adapter"])),
        *_blocks(_ACTIVE, selectors=_SELECTORS),
        *_blocks(_ACTIVE, sizes=_LONG_CURVE),
        *_blocks(_ACTIVE, ["consensus"], ["random", "typical", "herding", "unsure-herding"]),
        *_blocks(_ROBUST, _HEADS),
    ]


SUITES = {
    "standard": Suite(
        "One score on twelve tasks of images, texts and tables. Enter with --head, or with -l.",
        _blocks(_STANDARD),
        benchmark=_STANDARD,
    ),
    "standard-active": Suite(
        "Selectors against random labels, on the standard tasks. Enter with -s.",
        _blocks(_ACTIVE),
        benchmark=_ACTIVE,
    ),
    "standard-robust": Suite(
        "The standard tasks with wrong labels, a long tail, strangers and copies. Enter with --head.",
        _blocks(_ROBUST),
        benchmark=_ROBUST,
    ),
    "standard-reference": Suite(
        "Every shipped row of the three standard suites.", _reference(), benchmark=_STANDARD
    ),
    "episodes": Suite(
        "5-way episodes with equal and unequal queries, which test what the transductive heads assume.",
        tuple(
            Block(
                datasets=dataset,
                learners=f"{encoder}(head=grid(probe, simpleshot, tim, laplacianshot))",
                protocols="episodes(imbalance=grid(None, 2))",
            )
            for dataset, encoder in (("eurosat", "backbone"), ("banking77", "sentences"))
        ),
    ),
}
