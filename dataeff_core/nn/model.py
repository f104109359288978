"""A network as a model, and a way to read its inner layers without its knowing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import attrs
import torch
from torch import Tensor, nn

from dataeff_core.base.errors import ContractError, suggest
from dataeff_core.contract.likeliest import Likeliest
from dataeff_core.contract.samples import Array

FEATURES = "features"
"""The name of the classifier's input, which every network has."""
_CPU_BATCH, _GPU_BATCH = 100, 2000


@contextmanager
def exact_float32() -> Iterator[None]:
    """cuDNN would round convolutions to TF32 and choose kernels whose sums vary from run to run."""
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield


@contextmanager
def tapped(network: nn.Module, layers: Iterable[str]) -> Iterator[dict[str, Tensor]]:
    """A dict that holds those layers' activations from the latest forward pass."""
    activations: dict[str, Tensor] = {}
    modules = dict(network.named_modules())

    def tap(name: str) -> Any:
        if name in modules:
            return modules[name].register_forward_hook(lambda _, __, out: activations.update({name: out}))
        linear = [module for module in modules.values() if isinstance(module, nn.Linear)]
        if name != FEATURES:
            raise ContractError(f"The network has no layer {name!r}. {suggest(name, filter(None, modules))}")
        if linear:
            return linear[-1].register_forward_pre_hook(lambda _, given: activations.update({name: given[0]}))
        return network.register_forward_hook(lambda _, __, out: activations.update({name: out}))

    with ExitStack() as hooks:
        for name in layers:
            hooks.enter_context(tap(name))
        yield activations


def inference_batch_size(images: Tensor) -> int:
    """On a CPU, small enough to stay in the cache."""
    return _CPU_BATCH if images.is_cpu else _GPU_BATCH


def in_batches(compute: Callable[[Tensor], Tensor], inputs: Tensor, size: int) -> Tensor:
    """Results go straight into one tensor: a list of them would pin the freed memory around each."""
    first = compute(inputs[:size])
    results = first.new_empty((len(inputs), *first.shape[1:]))
    results[:size] = first
    for start in range(size, len(inputs), size):
        results[start : start + size] = compute(inputs[start : start + size])
    return results


def logits_of(network: nn.Module, images: Tensor) -> Tensor:
    network.eval()
    with torch.no_grad(), exact_float32():
        logits = in_batches(network, images, inference_batch_size(images))
    if not logits.isfinite().all():  # argmax would hide it
        raise ContractError("The network's output holds NaN or infinity: training has diverged.")
    return logits


@attrs.frozen(eq=False)
class NetworkModel(Likeliest):
    network: nn.Module
    device: str = "cpu"
    epochs: int = 0
    """How many epochs it was trained for."""

    def probabilities(self, images: Array) -> Array:
        return (
            logits_of(self.network, torch.as_tensor(images, device=self.device))
            .cpu()
            .double()
            .softmax(1)
            .numpy()
        )

    def features(self, images: Array) -> Array:
        """The classifier's input."""
        self.network.eval()
        inputs = torch.as_tensor(images, device=self.device)
        with torch.no_grad(), exact_float32(), tapped(self.network, [FEATURES]) as activations:

            def compute(batch: Tensor) -> Tensor:
                self.network(batch)
                return activations[FEATURES].flatten(1)

            return in_batches(compute, inputs, inference_batch_size(inputs)).cpu().numpy()
