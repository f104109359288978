"""One short trial, with the loop's own Adam or AdaDelta or with torch.optim's: `NETWORK own|torch`.

It prints the seconds of the fit, which include what the optimizer imports.
"""

import sys
import time

import torch

from dataeff_core import Task
from dataeff_core.nn import optimizers
from dataeff_mnist import Mnist
from dataeff_nets import Cnn1, Mlp


def from_torch(parameters, recipe):
    if recipe.optimizer == "adam":
        return torch.optim.Adam(parameters, recipe.learning_rate, eps=optimizers.EPSILON, fused=True)
    return torch.optim.Adadelta(parameters, recipe.learning_rate, optimizers.RHO, optimizers.EPSILON)


if sys.argv[2] == "torch":
    optimizers._torch_optimizer = from_torch
learner = {"cnn1": Cnn1(epochs=10), "mlp": Mlp(epochs=20)}[sys.argv[1]]
task = Task(Mnist().load().train.select(slice(1000)).for_learner(), None, 10)
started = time.perf_counter()
learner.fit(task)
print(time.perf_counter() - started)
