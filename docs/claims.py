"""The papers' claims, and a verdict on each from the registry."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

import dataeff_core as dataeff
from dataeff_core.records import method_of
from dataeff_core.report.stats import ALPHA, estimate
from dataeff_core.report.tracks import differences

CPU = "epochs=200, validate_every=5"
LENET, MLP, RELU = f"lenet({CPU})", f"mlp({CPU})", f'lenet(activation="relu", {CPU})'
CURVE = {"datasets": "mnist", "protocols": "learning-curve(validation=1000)"}
CNNS = ("cnn1", "cnn2")


def subset(dataset="mnist"):
    return {"datasets": dataset, "protocols": "fixed-subset"}


def scores(records, method, metric, points):
    """By repeat, the method's mean over those of the points that were run."""
    by_repeat = defaultdict(dict)
    for record in records:
        point = tuple(record["point"].values())
        if method_of(record) == method and (points is None or point in points):
            by_repeat[record["repeat"]][point] = record["metrics"][metric]
    return by_repeat


def gap(records, better, worse, metric, points):
    first, second = (scores(records, method, metric, points) for method in (better, worse))
    shared = {repeat: first[repeat].keys() & second[repeat].keys() for repeat in first.keys() & second.keys()}
    gaps = {r: np.mean([first[r][p] - second[r][p] for p in ps]) for r, ps in shared.items() if ps}
    return estimate(gaps) if len(gaps) > 1 else None


def judge(gaps, *, expects_gain=True):
    if None in gaps:
        return "not run", ""
    figures = ", ".join(f"{100 * g.mean:+.2f} ±{100 * g.margin:.2f}" for g in gaps)
    clear = [g.mean > 0 for g in gaps if g.p_value < ALPHA]
    if not expects_gain:
        return "does not hold" if any(clear) else "no gain found", figures
    if not all(clear):
        return "does not hold", figures
    if len(clear) == len(gaps):
        return "holds", figures
    return "same direction, not all significant" if all(g.mean > 0 for g in gaps) else "undecided", figures


def verdicts(reference):
    everything = dataeff.load_records(**reference)

    def beats(scope, pairs, sizes=(None,), metrics=("accuracy",), **options):
        ran = scope["datasets"] in {record["dataset"]["name"] for record in everything}
        ran &= scope["protocols"].partition("(")[0] in {record["protocol"]["name"] for record in everything}
        records = dataeff.load_records(**reference, **scope) if ran else []
        cases = [(pair, metric, size and [(size,)]) for size in sizes for metric in metrics for pair in pairs]
        return judge([gap(records, *pair, metric, points) for pair, metric, points in cases], **options)

    ahead, behind = [("higsfa", cnn) for cnn in CNNS], [(cnn, "higsfa") for cnn in CNNS]
    one_shot = {"datasets": "omniglot", "protocols": "one-shot"}
    hinted = {network: [(f"{network} + sed", network)] for network in (LENET, MLP, RELU)}
    others = [
        (f"{network} + sed", f"{network} + {hint}") for network in (LENET, MLP) for hint in ("nmd", "as")
    ]
    lower = [(f'{LENET} + sed(layers=["h2","h3"])', f"{LENET} + sed")]
    return [
        ("H19", "Both CNNs beat HiGSFA at 5 per class", *beats(CURVE, behind, [5])),
        ("H19", "Both CNNs beat HiGSFA at 10", *beats(CURVE, behind, [10])),
        ("H19", "HiGSFA beats both CNNs at 50", *beats(CURVE, ahead, [50])),
        ("H19", "HiGSFA beats both CNNs at 200", *beats(CURVE, ahead, [200])),
        ("H19", "HiGSFA beats CNN-1 at 500", *beats(CURVE, ahead[:1], [500])),
        ("H19", "Both CNNs beat HiGSFA from 2,000", *beats(CURVE, behind, [2000, 4000])),
        *(
            (
                "H19",
                f"Both CNNs beat HiGSFA on average in challenge {n}",
                *beats(one_shot, behind, metrics=[f"challenge_{n}"]),
            )
            for n in range(3)
        ),
        (
            "H19",
            "Challenge 0 falls from 4 to 12 alphabets, at 4 samples (HiGSFA, CNN-1, CNN-2)",
            *challenge_0_falls(everything),
        ),
        ("B17", "SED helps LeNet at 1,000 images", *beats(subset(), hinted[LENET], [1000])),
        ("B17", "SED helps the MLP at 1,000", *beats(subset(), hinted[MLP], [1000])),
        ("B17", "SED helps LeNet at 3,000 and 5,000", *beats(subset(), hinted[LENET], [3000, 5000])),
        ("B17", "SED beats NMD and AS", *beats(subset(), others, [1000])),
        *(
            ("B17", f"SED helps on {name}", *beats(subset(name), hinted[LENET], [1000]))
            for name in ("mnist-noise", "mnist-img")
        ),
        (
            "B17",
            "SED gives no gain on ReLU layers",
            *beats(subset(), hinted[RELU], [1000], expects_gain=False),
        ),
        ("B17", "Adding a lower layer gives no gain", *beats(subset(), lower, [1000], expects_gain=False)),
        *invariance(everything),
    ]


def challenge_0_falls(records):
    records = [record for record in records if record["protocol"]["name"] == "one-shot"]
    gaps = []
    for learner in ("higsfa", *CNNS):
        ends = (scores(records, learner, "challenge_0", [(alphabets, 8, 4)]) for alphabets in (4, 12))
        few, many = ({repeat: sum(found.values()) for repeat, found in end.items()} for end in ends)
        falls = differences(few, many)
        gaps.append(estimate(falls) if len(falls) > 1 else None)
    return judge(gaps)


def invariance(records):
    """One run, so these verdicts describe it and test nothing."""
    claims = "Same-class NMD falls with depth", "Over time it falls only at the output"
    traces = next(
        (record["traces"] for record in records if record["protocol"]["name"] == "invariance"), None
    )
    if not traces:
        return [("B17", claim, "not run", "") for claim in claims]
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
    return [
        ("B17", claim, "holds in one run" if holds else "does not hold in one run", figures)
        for claim, (holds, figures) in zip(claims, results, strict=True)
    ]
