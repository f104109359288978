"""The optimizers. Adam and AdaDelta have the constants of Keras and of Belharbi et al."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from dataeff_core.contract.recipe import Recipe

EPSILON = 1e-7
RHO = 0.95
_BLOCK = 2**16


class Optimizer:
    """Takes a step on a loss, with the optimizer that a recipe names."""

    def __init__(self, parameters: Iterable[Tensor], recipe: Recipe) -> None:
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self._rate = recipe.learning_rate
        self._optimizer = _optimizer_for(self._parameters, recipe)

    def step(self, loss: Tensor, rate: float | None = None) -> None:
        """Take one step. A `rate` holds from this step on."""
        if rate is not None:
            self._rate = rate
        self._optimizer.param_groups[0]["lr"] = self._rate
        loss.backward(inputs=self._parameters)
        self._optimizer.step()
        self._optimizer.zero_grad()


def _optimizer_for(parameters: list[Tensor], recipe: Recipe) -> torch.optim.Optimizer:
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimizer == "sgd":
        nesterov = recipe.nesterov and recipe.momentum > 0
        return torch.optim.SGD(parameters, rate, recipe.momentum, weight_decay=decay, nesterov=nesterov)
    if recipe.optimizer == "adamw":
        return torch.optim.AdamW(parameters, rate, weight_decay=decay)
    if recipe.optimizer == "adam":
        return torch.optim.Adam(parameters, rate, eps=EPSILON, weight_decay=decay, fused=True)
    return _Adadelta(parameters, {"lr": rate, "weight_decay": decay})


class _Adadelta(torch.optim.Optimizer):
    """AdaDelta in fewer passes over memory than torch's, which has no fused form.

    Both running means are held with ε added, which saves passes and keeps them from going denormal.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for parameter in group["params"]:
            if parameter.grad is None:
                continue
            if group["weight_decay"]:
                parameter.grad.add_(parameter, alpha=group["weight_decay"])
            state = self.state[parameter]
            if not state:
                state.update({name: torch.full_like(parameter, EPSILON) for name in ("squares", "moves")})
            _update([parameter, parameter.grad, state["squares"], state["moves"]], group["lr"])


def _update(tensors: list[Tensor], rate: float) -> None:
    """Walk the raw memory of a weight, its gradient and its two means, which torch lays out alike."""
    epsilon = tensors[0].new_tensor(EPSILON)
    size = tensors[0].numel()
    block = _BLOCK if tensors[0].is_cpu else size  # all passes over a block run within the cache
    blocks = (tensor.as_strided((size,), (1,)).split(block) for tensor in tensors)
    for weight, gradient, squares, moves in zip(*blocks, strict=True):
        work = torch.addcmul(epsilon, gradient, gradient)
        squares.lerp_(work, 1 - RHO)
        torch.div(squares, moves, out=work).rsqrt_().mul_(gradient)
        weight.sub_(work, alpha=rate)
        moves.lerp_(torch.addcmul(epsilon, work, work, out=work), 1 - RHO)
