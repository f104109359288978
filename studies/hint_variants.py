"""Where does the gain of SED come from? Trains one variant on MNIST's first 1,000 images.

It prints validation errors only; the test set plays no part. Run `python studies/hint_variants.py --help`.
"""

from typing import Literal

import cyclopts
import torch
from torch.nn.functional import cross_entropy

from dataeff_core import Recipe
from dataeff_core.nn.model import logits_of, tapped
from dataeff_core.nn.optimizers import Optimizer
from dataeff_hints.penalties import sed
from dataeff_mnist import Mnist
from dataeff_nets.architectures import lenet, mlp


def sed_with_sides_apart(network, images, labels):
    """As the authors' code: the two sides of the pairs pass through batch normalization as two batches."""
    first, second = (labels[:, None] == labels).triu(1).nonzero(as_tuple=True)
    inputs = network.h3[:-2](network.h2(network.h1(images)))
    return (network.h3[-2:](inputs[first]) - network.h3[-2:](inputs[second])).square().sum(1).mean()


def error_of(network, images, labels, batch_statistics):
    if batch_statistics:
        with torch.no_grad():
            logits = torch.cat([network.train()(batch) for batch in images.split(100)])
    else:
        logits = logits_of(network, images)
    return 100 * float((logits.argmax(1) != labels).float().mean())


def main(
    network: Literal["mlp", "lenet"] = "mlp",
    *,
    hint: bool = True,
    norm: Literal["none", "joint", "authors"] = "none",
    start_epoch: int = 2,
    epochs: int = 400,
    every: int = 5,
    seed: int = 0,
):
    """`norm=authors` is batch norm with the sides apart, evaluated with batch statistics."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    data = Mnist().load()
    train, validation = data.train.select(slice(1000)).for_learner(), data.validation.for_learner()
    images, labels, *held_out = map(
        torch.as_tensor, (train.images, train.labels, validation.images, validation.labels)
    )
    build, activation = (mlp, "sigmoid") if network == "mlp" else (lenet, "tanh")
    model = build((1, 28, 28), 10, activation, norm != "none")
    recipe = Recipe(epochs=epochs, optimizer="adadelta", learning_rate=1.0)
    supervised, hinted = (Optimizer(model.parameters(), recipe) for _ in range(2))
    errors = {}
    for epoch in range(1, epochs + 1):
        model.train()
        for rows in torch.randperm(1000).split(100):
            if hint and epoch >= start_epoch and norm == "authors":
                hinted.step(sed_with_sides_apart(model, images[rows], labels[rows]))
            elif hint and epoch >= start_epoch:
                with tapped(model, ["h3"]) as activations:
                    model(images[rows])
                hinted.step(sed(activations["h3"], labels[rows]))
            supervised.step(cross_entropy(model(images[rows]), labels[rows]))
        if epoch % every == 0:
            errors[epoch] = error_of(model, *held_out, batch_statistics=norm == "authors")
        if epoch % 50 == 0:
            recent = " ".join(f"{error:.2f}" for at, error in errors.items() if at > epoch - 50)
            print(f"epoch {epoch}: best {min(errors.values()):.2f}; {recent}", flush=True)


if __name__ == "__main__":
    cyclopts.run(main)
