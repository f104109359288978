"""HiGSFA from MDP's iGSFANode, for the given number of trials. It runs in its own environment."""

import sys

import mdp
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

PER_CLASS = 200


def patches(maps, side):
    windows = sliding_window_view(maps, (side, side), (1, 2))[:, ::2, ::2]
    return windows.reshape(*windows.shape[:3], -1)


def train_layer(maps, side, width, noise):
    node = mdp.nodes.iGSFANode(
        output_dim=width,
        delta_threshold=1.99,
        reconstruct_with_sfa=False,
        slow_feature_scaling_method="data_dependent",
    )
    windows = patches(maps, side)
    for row, column in np.ndindex(*windows.shape[1:3]):
        x = windows[:, row, column]
        # Layer 2's covariance is singular, and MDP fails on it without noise.
        node.train(
            x + noise * random.standard_normal(x.shape) if noise else x,
            block_size=PER_CLASS,
            train_mode="clustered",
        )
    node.stop_training()
    return node


def apply_layer(node, maps, side):
    windows = patches(maps, side)
    return node.execute(windows.reshape(-1, windows.shape[-1])).reshape(*windows.shape[:3], -1)


def expand(maps):
    return np.concatenate([maps, np.abs(maps) ** 0.8], -1)


data, random = np.load("mnist.npz"), np.random.default_rng(0)
images, labels, test = data["x"].transpose(0, 2, 3, 1), data["y"], data["x_test"].transpose(0, 2, 3, 1)
for _ in range(int(sys.argv[1])):
    train = images[
        np.concatenate([random.permutation(np.flatnonzero(labels == c))[:PER_CLASS] for c in range(10)])
    ]
    first = train_layer(train / 255, 5, 25, 0)
    second = train_layer(expand(apply_layer(first, train / 255, 5)), 4, 16, 1e-3)
    for part in np.array_split(np.concatenate([train, images[:10_000], test]), 220):
        apply_layer(second, expand(apply_layer(first, part / 255, 5)), 4)
