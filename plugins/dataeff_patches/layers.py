"""The two layers of a branch: a code of patches, and a code of which atoms occur together."""

import torch
from torch import Tensor

from dataeff_core.nn import in_batches
from dataeff_patches.dictionary import Dictionary, find_atoms, principal_axes
from dataeff_patches.grids import patches, pool, resized, sample
from dataeff_patches.settings import Branch, Settings
from dataeff_patches.symmetry import CELLS, SYMMETRIES, code_orders, turn

_TINY = 1e-12


def _with_unit_contrast(vectors: Tensor, floor: float) -> Tensor:
    lengths = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return vectors.mul_(lengths.square_().div_(vectors.shape[-1]).add_(floor).rsqrt_())


def _symmetric_covariance(vectors: Tensor, orders: Tensor) -> Tensor:
    """That of the centred vectors and all their turned versions."""
    covariance = vectors.T @ vectors / len(vectors)
    return torch.stack([covariance[order][:, order] for order in orders]).mean(0)


class PatchLayer:
    """Whitened patches against a dictionary (Coates, Lee and Ng, 2011), pooled on a fine grid."""

    def __init__(self, images: Tensor, branch: Branch, settings: Settings, random: torch.Generator) -> None:
        self._branch, size = branch, branch.patch
        side = min(max(*images.shape[2:], settings.smallest_side), branch.largest_side)
        self._side = side + side % branch.stride
        channels = images.shape[1] if branch.colour else 1
        places = torch.arange(channels * size**2, device=images.device).view(channels, size, size, 1)
        orders = torch.stack([turn(places, symmetry).flatten() for symmetry in range(SYMMETRIES)])
        identity = torch.eye(places.numel(), device=images.device)
        same_channel = torch.block_diag(*identity.new_ones(channels, size**2, size**2)) / size**2
        share = settings.channel_means
        self._centring = identity - share * same_channel - (1 - share) / len(identity)

        vectors = sample(self._patches(images), settings.dictionary_samples, random)
        variances, axes = principal_axes(_symmetric_covariance(vectors, orders))
        whitening = axes * (variances + branch.whitening_floor).rsqrt() @ axes.T
        atoms = find_atoms(vectors @ whitening, identity, orders, branch.atoms, settings.rounds, random)
        self._dictionary = Dictionary.scaled_to(vectors, whitening @ atoms.T, settings.threshold)
        self.orders = code_orders(branch.atoms).to(images.device)

    def __call__(self, images: Tensor) -> Tensor:
        return self._dictionary.pooled_code(self._patches(images), self._branch.sites, self._branch.blur)

    def _patches(self, images: Tensor) -> Tensor:
        branch = self._branch
        view = resized(images if branch.colour else images.mean(1, keepdim=True), self._side)
        centred = patches(view, branch.patch, branch.stride) @ self._centring
        return _with_unit_contrast(centred, branch.contrast_floor / 255**2)


class SecondLayer:
    """The same steps on the first layer's vector at each site, cut to its leading components."""

    def __init__(
        self, maps: Tensor, orders: Tensor, branch: Branch, settings: Settings, random: torch.Generator
    ) -> None:
        self._width = settings.pooling
        roots = sample(maps, settings.dictionary_samples, random).sqrt_()
        mean = roots.mean(0)[orders].mean(0)
        variances, axes = principal_axes(_symmetric_covariance(roots - mean, orders))
        # A quarter turn swaps pairs of components of equal variance. Such a pair must stay together.
        count = branch.components
        count += bool(variances[count] > (1 - 1e-4) * variances[count - 1])
        variances, axes = variances[:count], axes[:, :count]
        self._projection = (
            axes * (variances + settings.second_whitening_floor * variances.mean() + _TINY).rsqrt()
        )
        self._centre = mean @ self._projection

        vectors = roots @ self._projection - self._centre
        self._floor = settings.second_contrast_floor * float(vectors.square().mean()) + _TINY
        vectors = _with_unit_contrast(vectors, self._floor)
        atoms = find_atoms(vectors, axes, orders, branch.second_atoms, settings.rounds, random)
        self._dictionary = Dictionary.scaled_to(vectors, atoms.T, settings.second_threshold)
        self.orders = code_orders(branch.second_atoms).to(maps.device)

    def __call__(self, maps: Tensor) -> Tensor:
        vectors = _with_unit_contrast((maps.sqrt() @ self._projection).sub_(self._centre), self._floor)
        return self._dictionary.pooled_code(vectors, CELLS, self._width)


class TwoLayers:
    """Gives one feature grid for each layer."""

    def __init__(self, images: Tensor, branch: Branch, settings: Settings, random: torch.Generator) -> None:
        self._width = settings.pooling
        self._first = PatchLayer(images, branch, settings, random)
        maps = in_batches(self._first, images, 8)
        self._second = SecondLayer(maps, self._first.orders, branch, settings, random)
        self.orders = [self._first.orders, self._second.orders]
        self.shares = list(branch.shares)

    def __call__(self, images: Tensor) -> list[Tensor]:
        maps = self._first(images)
        return [pool(maps, CELLS, self._width), self._second(maps)]
