import attrs
import torch

from dataeff_core import hookimpl
from dataeff_core.nn import Effect


class Centres(Effect):
    def __init__(self, setup, weight):
        super().__init__()
        self.layer, self.weight = setup.last_layer, weight
        self.centres = torch.nn.Parameter(torch.zeros(setup.n_classes, setup.widths[self.layer]))

    def penalty(self, activations, targets):
        return self.weight * (activations[self.layer] - self.centres[targets]).square().sum(1).mean() / 2


@attrs.frozen
class CentreLoss:
    """Pull the last hidden layer towards a learned centre for each class."""

    weight: float = 0.01

    def start(self, setup):
        return Centres(setup, self.weight)


@hookimpl
def dataeff_regularizers():
    return {"centre-loss": CentreLoss}
