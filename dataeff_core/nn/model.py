"""A network as a model, and a way to read its inner layers without its knowing."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import attrs
import torch
from torch import Tensor, nn

from dataeff_core.base.errors import ContractError, near_matches
from dataeff_core.contract.interfaces import Likeliest
from dataeff_core.contract.recipe import LOGITS
from dataeff_core.contract.samples import Array
from dataeff_core.nn.precision import exact_float32

FEATURES = "features"
"""The name of the classifier's input, which every network has."""
_CPU_BATCH, _GPU_BATCH = 100, 2000
_CPU_VALUES, _GPU_VALUES = 2**24, 2**28


@contextmanager
def tapped(network: nn.Module, layers: Iterable[str]) -> Iterator[dict[str, Tensor]]:
    """A dict that holds those layers' activations from the latest forward pass."""
    activations: dict[str, Tensor] = {}
    modules = dict(network.named_modules())

    def tap(name: str) -> Any:
        if name in modules:
            return modules[name].register_forward_hook(lambda _, __, out: activations.update({name: out}))
        linear = [module for module in modules.values() if isinstance(module, nn.Linear)]
        if name not in (FEATURES, LOGITS):
            raise ContractError(
                f"The network has no layer {name!r}. {near_matches(name, filter(None, modules))}"
            )
        if linear and name == FEATURES:
            return linear[-1].register_forward_pre_hook(lambda _, given: activations.update({name: given[0]}))
        return network.register_forward_hook(lambda _, __, out: activations.update({name: out}))

    with ExitStack() as hooks:
        for name in layers:
            hooks.enter_context(tap(name))
        yield activations


@contextmanager
def output_sizes() -> Iterator[list[int]]:
    """How many values each module puts out meanwhile. A network may enlarge its images itself."""
    sizes = [0]

    def note(_: nn.Module, __: Any, output: Any) -> None:
        if isinstance(output, Tensor):
            sizes.append(output.numel())

    with nn.modules.module.register_module_forward_hook(note):
        yield sizes


def inference_batch_size(images: Tensor, widest_layer: int = 1) -> int:
    """Return a batch size for inference. On a CPU it is small enough to stay in the cache."""
    most, room = (_CPU_BATCH, _CPU_VALUES) if images.is_cpu else (_GPU_BATCH, _GPU_VALUES)
    return max(1, min(most, room // max(1, widest_layer, math.prod(images.shape[1:]))))


def in_batches(compute: Callable[[Tensor], Tensor], inputs: Tensor, size: int) -> Tensor:
    """Results go straight into one tensor: a list of them would pin the freed memory around each."""
    first = compute(inputs[:size])
    results = first.new_empty((len(inputs), *first.shape[1:]))
    results[:size] = first
    for start in range(size, len(inputs), size):
        results[start : start + size] = compute(inputs[start : start + size])
    return results


def logits_of(network: nn.Module, images: Tensor, batch_size: int | None = None) -> Tensor:
    """Return the network's outputs in evaluation mode, computed in batches."""
    network.eval()
    with torch.no_grad(), exact_float32():
        logits = in_batches(network, images, batch_size or inference_batch_size(images))
    if not logits.isfinite().all():  # argmax would hide it
        raise ContractError("The network's output holds NaN or infinity: training has diverged.")
    return logits


@attrs.frozen(eq=False)
class NetworkModel(Likeliest):
    """A trained network, as `fit_network` returns it."""

    network: nn.Module
    device: str = "cpu"
    epochs: int = 0
    """How many epochs it was trained for."""
    batch_size: int | None = None
    scored: tuple[Tensor, Tensor] | None = attrs.field(default=None, repr=False)
    """The validation images and their logits, where training ended with a pass over them."""

    def probabilities(self, images: Array) -> Array:
        return self._logits(torch.as_tensor(images, device=self.device)).cpu().double().softmax(1).numpy()

    def _logits(self, images: Tensor) -> Tensor:
        size = self.batch_size or inference_batch_size(images)
        if self.scored:
            known, logits = self.scored
            is_known = known.device == images.device and torch.equal(known, images)
            # One batch tells whether the learner has changed the network since.
            if is_known and torch.equal(logits_of(self.network, images[:size], size), logits[:size]):
                return logits
        return logits_of(self.network, images, size)

    def network_weights(self) -> dict[str, Array]:
        """Return the network's state, for a saved model."""
        return {name: values.cpu().numpy() for name, values in self.network.state_dict().items()}

    def features(self, images: Array) -> Array:
        """The classifier's input."""
        self.network.eval()
        inputs = torch.as_tensor(images, device=self.device)
        with torch.no_grad(), exact_float32(), tapped(self.network, [FEATURES]) as activations:

            def compute(batch: Tensor) -> Tensor:
                self.network(batch)
                return activations[FEATURES].flatten(1)

            return in_batches(compute, inputs, self.batch_size or inference_batch_size(inputs)).cpu().numpy()
