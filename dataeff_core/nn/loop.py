"""The training loop."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.recipe import Recipe
from dataeff_core.contract.samples import Samples, Task
from dataeff_core.nn.model import NetworkModel, tapped
from dataeff_core.nn.precision import exact_float32
from dataeff_core.nn.trainer import Loss, Trainer
from dataeff_core.nn.validation import Validation


def fit_network(
    build: Callable[[], nn.Module],
    task: Task,
    recipe: Recipe,
    layers: Sequence[str] = (),
    loss: Loss | None = None,
) -> NetworkModel:
    """Train the network that `build` makes, with the task's regularizer acting on the named submodules.

    `loss(logits, targets)` replaces the cross-entropy.
    """
    if not task.target.is_stratified:
        raise ContractError(f"The shared training loop takes only classes, and not {task.target.plural}.")
    torch.manual_seed(task.seed)
    network = build().to(task.device)
    images, labels = _on_device(task.train, task.device)
    order = torch.Generator().manual_seed(task.seed)  # its own stream: a regularizer cannot change the order
    with exact_float32():
        trainer = Trainer(network, task, recipe, layers, loss or cross_entropy, images[:2])
        if task.weights and task.weights.keys() == network.state_dict().keys():
            network.load_state_dict({name: torch.tensor(values) for name, values in task.weights.items()})
            return NetworkModel(network.eval(), task.device, 0, trainer.inference_batch_size)
        sizes = _batch_sizes(network, len(labels), recipe.batch_size)
        epochs = max(recipe.epochs, math.ceil(recipe.min_steps / len(sizes)))
        watch = None
        if task.validation and (recipe.rises or recipe.keep_best):
            held_out = _on_device(task.validation, task.device)
            watch = Validation(network, recipe, *held_out, batch_size=trainer.inference_batch_size)
        step = 0
        for epoch in range(1, epochs + 1):
            network.train()
            with tapped(network, layers if task.regularizer or task.observer else ()) as activations:
                for rows in torch.randperm(len(labels), generator=order).to(task.device).split(sizes):
                    rate = recipe.rate_at(step, epochs * len(sizes))
                    trainer.step(images[rows], labels[rows], activations, epoch, rate)
                    step += 1
            is_due = epoch == epochs or epoch % recipe.validate_every == 0
            if watch and is_due and watch.says_stop() and step >= recipe.min_steps:
                break
    if watch:
        watch.restore_best()
    scored = watch.scored() if watch else None
    return NetworkModel(network.eval(), task.device, epoch, trainer.inference_batch_size, scored)


def _on_device(samples: Samples, device: str) -> tuple[Tensor, Tensor]:
    return torch.as_tensor(samples.images, device=device), torch.as_tensor(samples.labels, device=device)


def _batch_sizes(network: nn.Module, count: int, size: int) -> list[int]:
    sizes = [min(size, count - start) for start in range(0, count, size)]
    has_batch_norm = any("BatchNorm" in type(module).__name__ for module in network.modules())
    if has_batch_norm and len(sizes) > 1 and sizes[-1] == 1:  # one image has no variance
        sizes[-2:] = [size + 1]
    return sizes
