"""Prints the CPU seconds of a short MLP fit with the loop's AdaDelta or with torch's: `own|torch`."""

import sys
import time

import torch

from dataeff_core import Task
from dataeff_core.nn import optimizers
from dataeff_mnist import Mnist
from dataeff_nets import Mlp


def from_torch(parameters, recipe):
    return torch.optim.Adadelta(parameters, recipe.learning_rate, optimizers.RHO, optimizers.EPSILON)


if sys.argv[1] == "torch":
    optimizers._optimizer_for = from_torch
task = Task(Mnist().load().train.select(slice(1000)).for_learner(), None, 10)
Mlp(epochs=1).fit(task)  # loads the libraries
started = time.process_time()
Mlp(epochs=20).fit(task)
print(time.process_time() - started)
