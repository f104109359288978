"""The suites on texts, with the figures that others published on Banking77."""

from typing import Any

from dataeff_core import Block, Published, Suite

_CURVE = "learning-curve(per_class=[1,5,10])"
_POOLED_CURVE = 'learning-curve(per_class=[1,5,10], unlabelled="all")'
_MTEB_HEAD = 'sentences(head="mteb-logistic")'
_POOLED = (
    'sentences(names=True, head="graph")',
    'sentences(names=True, head="consensus")',
    'sentences(model="sentence-transformers/all-mpnet-base-v2", names=True, head="graph")',
    'sentences(model="sentence-transformers/all-mpnet-base-v2", names=True, head="consensus")',
)


def _on_banking77(learner: str, protocol: str, per_class: int, percent: float, **about: Any) -> Published:
    return Published(
        dataset="banking77",
        learner=learner,
        protocol=protocol,
        point={"per_class": per_class},
        metric="accuracy",
        mean=round(percent / 100, 6),
        **about,
    )


def _intent_detectors(learner: str, protocol: str, ours: str) -> list[Published]:
    """Return the figures as the repository jianguoz/Few-Shot-Intent-Detection lists them."""
    convert = {
        "name": "USE + ConveRT",
        "source": "Casanueva et al. (2020)",
        "note": f"Other encoders. {ours}",
    }
    icda = {
        "name": "ICDA",
        "source": "Lin et al. (2023)",
        "note": f"It also trains on examples from a language model. {ours}",
    }
    figures = ((10, 85.19, convert), (5, 84.01, icda), (10, 89.79, icda))
    return [_on_banking77(learner, protocol, size, percent, **about) for size, percent, about in figures]


_MTEB = _on_banking77(
    *(_MTEB_HEAD, "learning-curve", 8, 80.04),
    name="all-MiniLM-L6-v2 in MTEB",
    source="Muennighoff et al. (2023), MTEB",
    note="The same encoder and classifier, on MTEB's own draws.",
)
_AS_IN_MTEB = Block(
    datasets="banking77", learners=_MTEB_HEAD, protocols="learning-curve(per_class=8)", repeats=5
)

SUITES = {
    "texts": Suite(
        "Intents, questions, sentiment and news: n-grams, and embeddings without and with class names.",
        (
            Block(
                datasets=("banking77", "clinc150", "trec", "sst2", "ag-news"),
                learners=("tfidf", "sentences", "sentences(names=True)"),
                protocols=_CURVE,
                repeats=5,
            ),
            _AS_IN_MTEB,
        ),
        (
            _MTEB,
            *_intent_detectors("sentences", "learning-curve", "Ours is a probe on a small, frozen encoder."),
        ),
    ),
    "banking77": Suite(
        "What the pool, the class names and a larger encoder add on 77 intents.",
        (
            _AS_IN_MTEB,
            Block(datasets="banking77", learners="sentences", protocols=_CURVE, repeats=5),
            Block(datasets="banking77", learners=_POOLED, protocols=_POOLED_CURVE, repeats=5),
        ),
        (
            _MTEB,
            *_intent_detectors(
                _POOLED[-1], 'learning-curve(unlabelled="all")', "It has no unlabelled pool, and ours has."
            ),
        ),
    ),
}
