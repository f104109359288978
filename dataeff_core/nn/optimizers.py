"""The optimizers. Adam and AdaDelta have the constants of Keras and of Belharbi et al."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from dataeff_core.contract.recipe import Recipe

EPSILON = 1e-7
RHO = 0.95
_BLOCK = 2**16


class Optimizer:
    """SGD and AdamW are torch.optim's. Adam and AdaDelta, whose trials are short, work on the tensors.

    torch.optim's classes import its compiler, which takes a second in every worker.
    """

    def __init__(self, parameters: Iterable[Tensor], recipe: Recipe) -> None:
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self._rate, self._decay = recipe.learning_rate, recipe.weight_decay
        self._torch = _torch_optimizer(self._parameters, recipe)
        self._update = self._adam if recipe.optimizer == "adam" else self._adadelta
        start = 0.0 if recipe.optimizer == "adam" else EPSILON
        self._state = [
            (torch.full_like(p, start), torch.full_like(p, start), torch.zeros((), device=p.device))
            for p in ([] if self._torch else self._parameters)
        ]

    def step(self, loss: Tensor, rate: float | None = None) -> None:
        """A `rate` holds from this step on."""
        self._rate = self._rate if rate is None else rate
        if self._torch:
            self._torch.param_groups[0]["lr"] = self._rate
            loss.backward(inputs=self._parameters)
            self._torch.step()
            self._torch.zero_grad()
            return
        gradients = torch.autograd.grad(loss, self._parameters, allow_unused=True)
        with torch.no_grad():
            used = [
                (parameter, _laid_out_like(parameter, self._decayed(parameter, gradient)), *state)
                for parameter, gradient, state in zip(self._parameters, gradients, self._state, strict=True)
                if gradient is not None
            ]
            self._update(used)

    def _decayed(self, parameter: Tensor, gradient: Tensor) -> Tensor:
        return gradient.add(parameter, alpha=self._decay) if self._decay else gradient

    def _adam(self, used: list[Any]) -> None:
        weights, gradients, means, squares, steps = map(list, zip(*used, strict=True))
        adam(
            *(weights, gradients, means, squares, [], steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self._rate,
            weight_decay=0.0,
            eps=EPSILON,
            maximize=False,
        )

    def _adadelta(self, used: list[Any]) -> None:
        """Both running means are held with ε added, which saves passes and keeps them from going denormal."""
        for *tensors, _ in used:
            epsilon = tensors[0].new_tensor(EPSILON)
            size = tensors[0].numel()
            block = _BLOCK if tensors[0].is_cpu else size  # all passes over a block run within the cache
            blocks = (tensor.as_strided((size,), (1,)).split(block) for tensor in tensors)
            for weight, gradient, squares, moves in zip(*blocks, strict=True):
                work = torch.addcmul(epsilon, gradient, gradient)
                squares.lerp_(work, 1 - RHO)
                torch.div(squares, moves, out=work).rsqrt_().mul_(gradient)
                weight.sub_(work, alpha=self._rate)
                moves.lerp_(torch.addcmul(epsilon, work, work, out=work), 1 - RHO)


def _torch_optimizer(parameters: list[Tensor], recipe: Recipe) -> torch.optim.Optimizer | None:
    rate, momentum, decay = recipe.learning_rate, recipe.momentum, recipe.weight_decay
    if recipe.optimizer == "sgd":
        nesterov = recipe.nesterov and momentum > 0
        return torch.optim.SGD(parameters, rate, momentum, weight_decay=decay, nesterov=nesterov)
    return torch.optim.AdamW(parameters, rate, weight_decay=decay) if recipe.optimizer == "adamw" else None


def _laid_out_like(parameter: Tensor, gradient: Tensor) -> Tensor:
    """Both updates walk raw memory, so a gradient must be stored in its parameter's order."""
    return (
        gradient if gradient.stride() == parameter.stride() else torch.empty_like(parameter).copy_(gradient)
    )
