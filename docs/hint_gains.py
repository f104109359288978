"""Tables of what SED gains over the same network without it, from the registry."""

from claims import CPU, LENET, RELU, Scores
from tabulate import tabulate

from dataeff_core.analysis.uncertainty import measure
from dataeff_reports.render.scale import Scale
from dataeff_suites.belharbi import MNIST_IMG

SUMMED = 'sed(order="sum", weight=0.01)'
TUNED = 'sed(order="sum", weight=tune(0.001, 0.01, 0.1))'


def table(heading, cases, metric="error"):
    """A case is its name, its scores, the network, the hint and the size."""
    rows, scale = [], Scale(100, 2)
    for name, scores, network, hint, size in cases:
        methods = network, f"{network} + {hint}"
        if gain := measure(scores.lead(*reversed(methods), size), "accuracy"):
            means = [measure(scores.of(method, size), metric).on_this_test_set for method in methods]
            gain = gain.on_new_data
            rows.append([name, gain.n, *map(scale.interval, means), scale.interval(gain, "+")])
        else:
            rows.append([name, 0, "–", "–", "not run"])
    header = [heading, "n", "plain", "with SED", "gain on new data"]
    return tabulate(rows, header, "pipe", disable_numparse=True, colalign=["left"] + ["right"] * 4)


def ablations(records):
    mnist = Scores(records, "mnist", "fixed-subset")
    cases = (
        ("tanh, hint on `h3`", LENET, "sed"),
        ("hint on `h2` and `h3`", LENET, 'sed(layers=["h2","h3"])'),
        ("ReLU", RELU, "sed"),
        ("batch norm", f"lenet(batch_norm=True, {CPU})", "sed"),
    )
    return table("LeNet", [(name, mnist, network, hint, 1000) for name, network, hint in cases])


def summed(records):
    cases = []
    for dataset in ("mnist", "mnist-noise", MNIST_IMG):
        scores = Scores(records, dataset, "fixed-subset")
        for size, epochs in ((1000, 100), (3000, 50), (5000, 50)):
            network = f"lenet(epochs={epochs}, validate_every=5)"
            cases.append((f"`{dataset}`, {size:,}", scores, network, SUMMED, size))
    return table("data, images", cases)


def on_relu(records):
    subset = Scores(records, "mnist", "fixed-subset")
    curve = Scores(records, "mnist", "learning-curve(validation=100)")
    lenet = 'lenet(activation="relu", epochs=100, validate_every=5)'
    cases = [("LeNet with ReLU, 1,000 images", subset, lenet, TUNED, 1000)]
    cases += [(f"CNN-1, {size} per class", curve, "cnn1(min_steps=1500)", TUNED, size) for size in (10, 50)]
    return table("network", cases, "accuracy")  # learning-curve records no error
