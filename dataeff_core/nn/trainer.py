"""The steps for one mini-batch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import attrs
import torch
from torch import Tensor, nn

from dataeff_core.base.errors import ContractError
from dataeff_core.base.seeding import stream
from dataeff_core.contract.recipe import LOGITS, Recipe, Setup
from dataeff_core.contract.samples import Task
from dataeff_core.nn.effect import Effect
from dataeff_core.nn.effects import Effects, one_value, total
from dataeff_core.nn.model import inference_batch_size, logits_of, output_sizes, tapped
from dataeff_core.nn.optimizers import Optimizer

Loss = Callable[[Tensor, Tensor], Tensor]
Value = TypeVar("Value")


class _ByLayer(Mapping[str, Value]):
    """Activations by layer. It has "logits" too, but lists only the hidden layers."""

    def __init__(self, hidden: Mapping[str, Value], logits: Value) -> None:
        self._hidden, self._all = hidden, {LOGITS: logits, **hidden}

    def __getitem__(self, name: str) -> Value:
        return self._all[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._hidden)

    def __len__(self) -> int:
        return len(self._hidden)


class Trainer:
    def __init__(
        self,
        network: nn.Module,
        task: Task,
        recipe: Recipe,
        layers: Sequence[str],
        loss: Loss,
        sample: Tensor,
    ) -> None:
        self._network, self._task, self._layers, self._loss = network, task, layers, loss
        # This pass also gives lazy modules their shapes.
        with tapped(network, layers) as activations, output_sizes() as sizes:
            shape = tuple(logits_of(network, sample).shape)
        if shape != (len(sample), task.n_classes):
            raise ContractError(f"The network returns shape {shape}. Return logits, (N, {task.n_classes}).")
        self.inference_batch_size = inference_batch_size(sample, max(sizes) // len(sample))
        widths = _ByLayer({name: activations[name][0].numel() for name in layers}, task.n_classes)
        setup = Setup(widths, task.n_classes, task.seed, task.device)
        self._effects = Effects(task.regularizer, setup).to(task.device)
        parameters = [*network.parameters(), *self._effects.parameters()]
        self._optimizer = Optimizer(parameters, recipe)
        undecayed = attrs.evolve(recipe, weight_decay=0.0)  # the weights decay once for each batch
        self._own_optimizers = {
            effect: Optimizer(parameters, undecayed) for effect in self._effects.parts if effect.alternate
        }
        self._pool_order = stream(task.seed, "unlabelled")

    def step(
        self, images: Tensor, labels: Tensor, activations: Mapping[str, Tensor], epoch: int, rate: float
    ) -> None:
        images, targets = self._effects.transform(images, labels)
        active = [effect for effect in self._effects.parts if epoch >= effect.start_epoch]

        def take_own_steps(when: str) -> None:
            for effect in (effect for effect in active if effect.alternate == when):
                seen = self._seen(self._network(images), activations)
                if (penalty := self._penalty(effect, seen, targets, len(labels))) is not None:
                    self._own_optimizers[effect].step(penalty, rate)

        take_own_steps("before")
        logits = self._network(images)
        seen = self._seen(logits, activations)
        if self._task.observer:
            shown = {**seen, "output": logits.softmax(1)}
            self._task.observer({name: values.detach() for name, values in shown.items()}, labels)
        loss = self._loss(logits, targets)
        if not (isinstance(loss, Tensor) and loss.numel() == 1):
            raise ContractError("loss() must return a tensor of one value. Take the mean.")
        for effect in (effect for effect in active if not effect.alternate):
            if (penalty := self._penalty(effect, seen, targets, len(labels))) is not None:
                loss = loss + penalty
        self._optimizer.step(loss, rate)
        take_own_steps("after")

    def _seen(self, logits: Tensor, activations: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
        hidden = {name: activations[name].flatten(1) for name in self._layers if name in activations}
        return _ByLayer(hidden, logits)

    def _penalty(
        self, effect: Effect, seen: Mapping[str, Tensor], targets: Tensor, size: int
    ) -> Tensor | None:
        penalty, pool = self._effects.penalty_of(effect, seen, targets), self._task.unlabelled
        if pool is None or not len(pool) or effect not in self._effects.pool_readers:
            return penalty
        rows = self._pool_order.randint(len(pool), size=effect.unlabelled_ratio * size)
        on_pool = effect.unlabelled_penalty(
            self._network, torch.as_tensor(pool[rows], device=self._task.device)
        )
        return total(penalty, one_value("unlabelled_penalty", on_pool))
