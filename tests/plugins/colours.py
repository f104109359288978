"""Images of one colour each, two encoders that note their work, and a head that declares nothing."""

import attrs
import numpy as np

from dataeff_core import Data, FrozenLearner, Samples, hookimpl

CHANNELS = ["red", "green", "blue"]


def note(file, line):
    with open(file, "a") as log:
        print(line, file=log)


@attrs.frozen
class Colours:
    sources = ()

    def load(self):
        labels = np.arange(30) % 3
        images = 0.3 * np.random.RandomState(0).rand(30, 3, 2, 2) + 0.6 * np.eye(3)[labels, :, None, None]
        train, test = Samples(images[:18], labels[:18]), Samples(images[18:], labels[18:])
        return Data("abc", train, test, descriptions=dict(zip("abc", CHANNELS, strict=True)))


@attrs.frozen
class MeanColour(FrozenLearner):
    def encode(self, images, device):
        note("colour.log", len(images))
        return images.mean((2, 3))

    def encode_names(self, names, device):
        note("names.log", ",".join(names))
        return np.eye(3)[[CHANNELS.index(name) for name in names]]


@attrs.frozen
class Brightness(FrozenLearner):
    revision = 1
    gain: float = 1.0

    def encode(self, images, device):
        note("brightness.log", len(images))
        return self.gain * images.mean(1).reshape(len(images), -1)


@attrs.frozen
class ByName:
    task: object

    def predict(self, vectors):
        return (vectors @ self.task.class_features.T).argmax(1)


@attrs.frozen
class ClosestName:
    inputs = ("vectors",)

    def fit(self, task):
        return ByName(task)


@hookimpl
def dataeff_datasets():
    return {"colours": Colours}


@hookimpl
def dataeff_learners():
    return {"mean-colour": MeanColour, "brightness": Brightness, "closest-name": ClosestName}
