"""What makes the alternating hint step work? Traces LeNet + SED on MNIST's first 1,000 images.

It prints validation errors only; the test set plays no part. Run `python studies/hint_steps.py --help`.
"""

import functools
import json
import multiprocessing
import statistics
import time
from pathlib import Path

import attrs
import cyclopts
import torch
from tabulate import tabulate
from torch.nn.functional import cross_entropy

from dataeff_core.nn import exact_float32, in_batches
from dataeff_core.nn.model import inference_batch_size
from dataeff_hints.penalties import sed
from dataeff_mnist import Mnist
from dataeff_nets.architectures import lenet

BATCH = 100
LEGEND = """\
best by N: the lowest validation error (%) up to epoch N, mean ± deviation over the (seeds) that got there.
The other columns are means over the first and the last quarter of the epochs. error: on the validation set.
steps: how far one step moves the weights. saturated: the share of h3 beyond ±0.95. spread: h3's deviation."""


@attrs.frozen
class Variant:
    hint: str | None = "alternating"
    weight: float = 1.0
    norm: str | None = None
    """Batch normalization in h3, with batch statistics. "apart" takes the pairs' sides as two batches."""
    epsilon: float = 1e-7


VARIANTS = {
    "default": Variant(),
    "norm": Variant(norm="joint"),
    "norm-apart": Variant(norm="apart"),
    **{f"epsilon-{epsilon:g}": Variant(epsilon=epsilon) for epsilon in (1e-5, 1e-6, 1e-8)},
    **{f"sum-{weight:g}": Variant("sum", weight) for weight in (0.001, 0.01, 0.1)},
    "no-hint-norm": Variant(None, norm="joint"),
    "no-hint": Variant(None),
}


def hint_of(network, variant, images, labels):
    if variant.norm != "apart":
        return sed(network[:3](images), labels)
    first, second = (labels[:, None] == labels).triu(1).nonzero(as_tuple=True)
    inputs, norm = network.h3[:2](network[:2](images)), network.h3[2:]
    return (norm(inputs[first]) - norm(inputs[second])).square().sum(1).mean()


def step(optimizer, loss, measure):
    """With `measure`, returns how far the weights moved."""
    weights = optimizer.param_groups[0]["params"]
    before = torch.cat([weight.detach().flatten() for weight in weights]) if measure else None
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return measure and float((torch.cat([weight.detach().flatten() for weight in weights]) - before).norm())


@torch.no_grad()
def validate(network, variant, images, labels):
    inputs = in_batches(lambda x: network.h3[:2](network[:2](x)), images, inference_batch_size(images))
    h3 = torch.cat([network.h3[2:](batch) for batch in inputs.split(BATCH if variant.norm else len(inputs))])
    return {
        "error": 100 * float((network.output(h3).argmax(1) != labels).float().mean()),
        "saturated": float((h3.abs() > 0.95).float().mean()),
        "spread": float(h3.std(0).mean()),
    }


@exact_float32()
def trace(run, splits, device, epochs, every, deadline):
    (name, seed), found = run, []
    variant, (train, validation) = VARIANTS[name], (split.for_learner() for split in splits)
    arrays = train.images, train.labels, validation.images, validation.labels
    images, labels, *held_out = (torch.as_tensor(array, device=device) for array in arrays)
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    network = lenet((1, 28, 28), 10, "tanh", bool(variant.norm)).to(device)
    supervised, hinted = (torch.optim.Adadelta(network.parameters(), 1, 0.95, variant.epsilon) for _ in "ab")
    for epoch in range(1, epochs + 1):
        hint, sizes = variant.hint if epoch >= 2 else None, {"hint step": [], "label step": []}
        is_traced = epoch % every == 0 or epoch == epochs
        for rows in torch.randperm(len(labels)).to(device).split(BATCH):
            x, y = images[rows], labels[rows]
            if hint == "alternating":
                sizes["hint step"].append(step(hinted, hint_of(network, variant, x, y), is_traced))
            h3 = network[:3](x)
            loss = cross_entropy(network.output(h3), y)
            loss = loss + variant.weight * sed(h3, y) if hint == "sum" else loss
            sizes["label step"].append(step(supervised, loss, is_traced))
        if is_traced:
            means = {key: statistics.fmean(values) for key, values in sizes.items() if values}
            found.append({"variant": name, "seed": seed, "epoch": epoch} | means)
            found[-1] |= validate(network, variant, *held_out)
        if time.time() > deadline:
            break
    return found


def summary(traces, epochs):
    row, points = {}, [point for points in traces for point in points]
    for limit in (epochs // 4, epochs // 2, epochs):
        reached = (
            points for points in traces if points and points[0]["epoch"] <= limit <= points[-1]["epoch"]
        )
        best = [min(point["error"] for point in points if point["epoch"] <= limit) for points in reached]
        deviation = statistics.stdev(best) if len(best) > 1 else 0
        row[f"best by {limit}"] = (
            f"{statistics.fmean(best):.2f} ± {deviation:.2f} ({len(best)})" if best else ""
        )
    quarters = (
        [p for p in points if p["epoch"] <= epochs / 4],
        [p for p in points if p["epoch"] > 0.75 * epochs],
    )
    for key in ("error", "hint step", "label step", "saturated", "spread"):
        values = ([point[key] for point in quarter if key in point] for quarter in quarters)
        row[key] = " → ".join(f"{statistics.fmean(part):.3g}" if part else "-" for part in values)
    return row


def main(
    *variants: str,
    device: str = "cpu",
    jobs: int = 1,
    seeds: int = 3,
    epochs: int = 400,
    every: int = 5,
    seconds: float | None = None,
    out: Path | None = None,
):
    """Trace the named variants, or all. After `seconds` it prints what it has. `out` gets every trace."""
    if unknown := set(variants) - set(VARIANTS):
        raise SystemExit(f"Unknown variant {min(unknown)!r}. Choose from: {', '.join(VARIANTS)}.")
    deadline, names, data = time.time() + (seconds or float("inf")), variants or VARIANTS, Mnist().load()
    settings = {"device": device, "epochs": epochs, "every": every, "deadline": deadline}
    work = functools.partial(trace, splits=(data.train.select(slice(1000)), data.validation), **settings)
    with multiprocessing.get_context("spawn").Pool(jobs) as pool:
        traces = pool.map(work, [(name, seed) for seed in range(seeds) for name in names], chunksize=1)
    if out:
        out.write_text(json.dumps([point for points in traces for point in points]))
    rows = [{"variant": name} | summary(traces[i :: len(names)], epochs) for i, name in enumerate(names)]
    print(tabulate(rows, "keys", disable_numparse=True), LEGEND, sep="\n\n")


if __name__ == "__main__":
    cyclopts.run(main)
