"""The training loop."""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.recipe import Recipe
from dataeff_core.contract.samples import Samples, Task
from dataeff_core.nn.effect import Effect, Setup
from dataeff_core.nn.model import NetworkModel, exact_float32, logits_of, tapped
from dataeff_core.nn.optimizers import Optimizer
from dataeff_core.nn.validation import Validation


def fit_network(
    build: Callable[[], nn.Module], task: Task, recipe: Recipe, layers: Sequence[str] = ()
) -> NetworkModel:
    """Train the network that `build` makes, with the task's regularizer acting on the named submodules."""
    torch.manual_seed(task.seed)
    network = build().to(task.device)
    images, labels = _on_device(task.train, task.device)
    order = torch.Generator().manual_seed(task.seed)  # its own stream: a regularizer cannot change the order
    watch = None
    if task.validation and (recipe.rises or recipe.keep_best):
        watch = Validation(network, recipe, *_on_device(task.validation, task.device))
    steps = epoch = 0
    with exact_float32():
        trainer = _Trainer(network, task, recipe, layers, images[:2])
        finished = False
        while not finished:
            epoch += 1
            network.train()
            with tapped(network, layers if task.regularizer or task.observer else ()) as activations:
                for rows in trainer.split(torch.randperm(len(labels), generator=order).to(task.device)):
                    trainer.step(images[rows], labels[rows], activations, epoch)
                    steps += 1
            may_stop = steps >= recipe.min_steps
            finished = may_stop and epoch >= recipe.epochs
            if watch and (finished or epoch % recipe.validate_every == 0):
                finished |= watch.says_stop() and may_stop
    if watch:
        watch.restore_best()
    return NetworkModel(network.eval(), task.device, epoch)


def _on_device(samples: Samples, device: str) -> tuple[Tensor, Tensor]:
    return torch.as_tensor(samples.images, device=device), torch.as_tensor(samples.labels, device=device)


class _Trainer:
    """Takes the steps for one mini-batch."""

    def __init__(self, network: nn.Module, task: Task, recipe: Recipe, layers: Sequence[str], sample: Tensor):
        self._network, self._observer, self._layers = network, task.observer, layers
        self._batch_size = recipe.batch_size
        self._has_batch_norm = any("BatchNorm" in type(module).__name__ for module in network.modules())
        with tapped(network, layers) as activations:  # this pass also gives lazy modules their shapes
            shape = tuple(logits_of(network, sample).shape)
        if shape != (len(sample), task.n_classes):
            raise ContractError(f"The network returns shape {shape}. Return logits, (N, {task.n_classes}).")
        setup = Setup(
            {name: activations[name][0].numel() for name in layers}, task.n_classes, task.seed, task.device
        )
        self._effect = Effect() if task.regularizer is None else task.regularizer.start(setup)
        if not isinstance(self._effect, Effect):
            raise ContractError("A regularizer's start() must return a dataeff_core.nn.Effect.")
        parameters = [*network.parameters(), *self._effect.to(task.device).parameters()]
        self._optimizer = Optimizer(parameters, recipe)
        self._own_optimizer = Optimizer(parameters if self._effect.alternate else [], recipe)

    def split(self, rows: Tensor) -> list[Tensor]:
        parts = list(rows.split(self._batch_size))
        if self._has_batch_norm and len(parts) > 1 and len(parts[-1]) == 1:  # one image has no variance
            parts[-2:] = [torch.cat(parts[-2:])]
        return parts

    def step(self, images: Tensor, labels: Tensor, activations: Mapping[str, Tensor], epoch: int) -> None:
        images, targets = self._effect.transform(images, labels)
        mode = (self._effect.alternate or "added") if epoch >= self._effect.start_epoch else None
        if mode == "before":
            self._penalty_step(images, targets, activations)
        logits = self._network(images)
        if self._observer:
            seen = {**self._flat(activations), "output": logits.softmax(1)}
            self._observer({name: values.detach() for name, values in seen.items()}, labels)
        loss = cross_entropy(logits, targets)
        if mode == "added" and (penalty := self._penalty(activations, targets)) is not None:
            loss = loss + penalty
        self._optimizer.step(loss)
        if mode == "after":
            self._penalty_step(images, targets, activations)

    def _penalty_step(self, images: Tensor, targets: Tensor, activations: Mapping[str, Tensor]) -> None:
        self._network(images)
        if (penalty := self._penalty(activations, targets)) is not None:
            self._own_optimizer.step(penalty)

    def _penalty(self, activations: Mapping[str, Tensor], targets: Tensor) -> Tensor | None:
        penalty = self._effect.penalty(self._flat(activations), targets)
        if penalty is not None and not (isinstance(penalty, Tensor) and penalty.numel() == 1):
            raise ContractError("penalty() must return a tensor of one value, or None. Take the mean.")
        return penalty

    def _flat(self, activations: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {name: activations[name].flatten(1) for name in self._layers if name in activations}
