"""The papers' claims, and a verdict on each from the registry."""

from itertools import pairwise

import numpy as np

from dataeff_core.analysis import ALPHA, Row, Term, measure, spec_of, tracks_of
from dataeff_suites.belharbi import MNIST_IMG

CPU = "epochs=200, validate_every=5"
LENET, MLP, RELU = f"lenet({CPU})", f"mlp({CPU})", f'lenet(activation="relu", {CPU})'
CNNS = ("cnn1", "cnn2")


def one_shot_grid(counts=(4, 6, 8, 10, 12), samples=(4, 16)):
    return {point for n in counts for k in samples for point in ((n, 8, k), (8, n, k))}


class Scores:
    """The results of one dataset and protocol. A lead is a list of weighted means, which add up to it."""

    def __init__(self, records, dataset, protocol):
        place = dataset, protocol
        found = tracks_of(
            r for r in records if (str(spec_of(r, "dataset")), str(spec_of(r, "protocol"))) == place
        )
        self._rows = {row.label: row for track in found for row in track.rows}
        self._keys = {tuple(point.values()): key for track in found for key, point in track.points.items()}

    def of(self, method, points, sign=1):
        """The mean over these points. A size stands for its point."""
        points = [(points,)] if isinstance(points, int) else sorted(points)
        row = self._rows.get(method) or Row(method, [])
        return [Term(row, self._keys.get(point, b""), sign / len(points)) for point in points]

    def lead(self, better, worse, points):
        return self.of(better, points) + self.of(worse, points, -1)

    def sed_gain(self, network, size):
        return self.lead(f"{network} + sed", network, size)


def judge(*leads, metric="accuracy", expects="gain"):
    """`expects` is "gain", "no gain" or "no difference"."""
    found = [measure(lead, metric) for lead in leads]
    if not all(each and each.p_value is not None for each in found):
        return "not run", ""
    gaps = [each.on_new_data for each in found]
    figures = ", ".join(f"{100 * g.mean:+.2f} ±{100 * g.margin:.2f}" for g in gaps)
    clear = [g.mean > 0 for g in gaps if g.p_value < ALPHA]
    if not clear and max(g.margin for g in gaps) > 0.05:
        return "too noisy to judge", figures
    if expects != "gain":
        is_refuted = any(clear) if expects == "no gain" else bool(clear)
        return "does not hold" if is_refuted else f"{expects} found", figures
    if not all(clear):
        return "does not hold", figures
    if len(clear) == len(gaps):
        return "holds", figures
    return "same direction, not all significant" if all(g.mean > 0 for g in gaps) else "undecided", figures


def verdicts(records):
    hlynsson = {**learning_curve(records), **one_shot(records)}
    belharbi = {**hints(records), **invariance(records)}
    return [
        (paper, claim, *verdict)
        for paper, claims in (("H19", hlynsson), ("B17", belharbi))
        for claim, verdict in claims.items()
    ]


def learning_curve(records):
    lead = Scores(records, "mnist", "learning-curve(validation=1000)").lead
    claims = {}
    for size in (5, 10, 2000, 4000):
        claims[f"Both CNNs beat HiGSFA at {size:,} per class"] = judge(
            *(lead(c, "higsfa", size) for c in CNNS)
        )
    for size in (50, 200):
        claims[f"HiGSFA beats both CNNs at {size}"] = judge(*(lead("higsfa", c, size) for c in CNNS))
    claims["HiGSFA beats CNN-1 at 500"] = judge(lead("higsfa", "cnn1", 500))
    for sizes in ((5, 10, 50), (200, 500, 2000, 4000)):
        listed = ", ".join(map(str, sizes))
        claims[f"CNN-2 beats CNN-1 at {listed}"] = judge(*(lead("cnn2", "cnn1", size) for size in sizes))
    return claims


def one_shot(records):
    scores = Scores(records, "omniglot", "one-shot")

    def lead(better, worse):
        return scores.lead(better, worse, one_shot_grid())

    def fall(learner, grids):
        return scores.of(learner, grids[0]) + scores.of(learner, grids[1], -1)

    more_data = {
        "32 to 96 classes": [one_shot_grid(counts=[n]) for n in (4, 12)],
        "4 to 16 samples": [one_shot_grid(samples=[k]) for k in (4, 16)],
    }

    return {
        **{
            f"Both CNNs beat HiGSFA in challenge {n}": judge(
                *(lead(cnn, "higsfa") for cnn in CNNS), metric=f"challenge_{n}"
            )
            for n in range(3)
        },
        **{
            f"CNN-2 beats CNN-1 in challenge {n}": judge(lead("cnn2", "cnn1"), metric=f"challenge_{n}")
            for n in (0, 2)
        },
        "Neither CNN leads in challenge 1": judge(
            lead("cnn2", "cnn1"), metric="challenge_1", expects="no difference"
        ),
        **{
            f"Challenge 0 falls from {growth}: {name}": judge(
                *(fall(learner, grids) for learner in learners), metric="challenge_0"
            )
            for growth, grids in more_data.items()
            for name, learners in (("HiGSFA", ["higsfa"]), ("the CNNs", CNNS))
        },
    }


def hints(records):
    mnist = Scores(records, "mnist", "fixed-subset")
    gain = mnist.sed_gain

    def at_the_papers_settings(network):
        return judge(mnist.lead(f"{network} + sed", f"{network}(validate_every=10)", 1000))

    def against_the_others(network):
        return judge(*(mnist.lead(f"{network} + sed", f"{network} + {hint}", 1000) for hint in ("nmd", "as")))

    return {
        "SED helps LeNet at 1,000 images": at_the_papers_settings("lenet"),
        "SED helps the MLP at 1,000": at_the_papers_settings("mlp"),
        "SED helps LeNet at 3,000 and 5,000": judge(gain(LENET, 3000), gain(LENET, 5000)),
        "SED helps the MLP at 3,000 and 5,000": judge(gain(MLP, 3000), gain(MLP, 5000)),
        "LeNet gains more at 1,000 than at 5,000": judge(
            gain(LENET, 1000) + mnist.lead(LENET, f"{LENET} + sed", 5000)
        ),
        "SED beats NMD and AS on LeNet": against_the_others(LENET),
        "SED beats NMD and AS on the MLP": against_the_others(MLP),
        **{
            f"SED helps on {name.partition('(')[0]}": judge(
                Scores(records, name, "fixed-subset").lead("lenet + sed", LENET, 1000)
            )
            for name in ("mnist-noise", MNIST_IMG)
        },
        "SED gives no gain on ReLU layers": judge(gain(RELU, 1000), expects="no gain"),
        "Adding a lower layer gives no gain": judge(
            mnist.lead(f'{LENET} + sed(layers=["h2","h3"])', f"{LENET} + sed", 1000), expects="no gain"
        ),
    }


def invariance(records):
    """One run, so these verdicts describe it and test nothing."""
    claims = "Same-class NMD falls with depth", "Over time it falls only at the output"
    traces = next(
        (record["traces"] for record in records if record["protocol"]["name"] == "invariance"), None
    )
    if not traces:
        return dict.fromkeys(claims, ("not run", ""))
    start, end = (
        {layer: np.mean(values[part]) for layer, values in traces.items()}
        for part in (slice(5), slice(-20, None))
    )
    falling = [layer for layer in traces if end[layer] < 0.9 * start[layer]]
    results = [
        (
            all(a > b for a, b in pairwise(end.values())),
            "at the end: " + ", ".join(f"{k} {v:.3f}" for k, v in end.items()),
        ),
        (
            falling == ["output"],
            "end over start: " + ", ".join(f"{k} {end[k] / start[k]:.2f}" for k in traces),
        ),
    ]
    return {
        claim: ("holds in one run" if holds else "does not hold in one run", figures)
        for claim, (holds, figures) in zip(claims, results, strict=True)
    }
