"""One entry for each way of breaking the contract."""

import attrs
import numpy as np

from dataeff_core import Data, Samples, Summary, hookimpl, points_field

MEMORY = {}


@attrs.frozen
class Model:
    shift: object
    flaw: str = ""

    def features(self, images):
        flat = images.reshape(len(images), -1)[:, :40]
        if self.flaw == "batch":
            return flat - flat.mean(0)
        return flat + (MEMORY["shift"] if self.flaw == "state" else self.shift)


@attrs.frozen
class BadLearner:
    flaw: str

    @property
    def layers(self):
        return ("h1",) if self.flaw == "deaf" else ()

    def fit(self, task):
        shift = MEMORY["shift"] = task.train.images.mean()
        if self.flaw == "validation":
            task.validation.images.mean()
        if self.flaw == "second":
            task.train.images[task.train.labels == 0][1]
        return Model(
            {"nan": np.nan, "seed": np.random.default_rng().random()}.get(self.flaw, shift), self.flaw
        )


@attrs.frozen
class BadDataset:
    flaw: str

    def describe(self):
        return attrs.evolve(self.load().info(), n_test=3) if self.flaw == "describe" else None

    def load(self):
        images = np.random.default_rng(None if self.flaw == "seed" else 0).random((20, 1, 4, 4))
        images *= {"bright": 255, "dark": 1 / 255}.get(self.flaw, 1)
        labels = np.arange(20) % 2 * (2 if self.flaw in ("gap", "labels") else 1)
        everything = Samples(images, labels, np.arange(20) % 10 if self.flaw == "groups" else None)
        test = everything.select(slice(8 if self.flaw == "leak" else 10, None))
        return Data("abc" if self.flaw == "gap" else "ab", everything.select(slice(10)), test)


@attrs.frozen
class BadRegularizer:
    flaw: str

    def start(self, setup):
        from dataeff_core.nn import Effect

        flaw = self.flaw

        class Penalty(Effect):
            def penalty(self, activations, targets):
                hidden = activations[setup.last_layer]
                if flaw == "pairs":
                    return hidden.var(0).mean()
                if flaw == "equal":
                    return (hidden - hidden[0]).square().sum().sqrt() if len(hidden) > 1 else None
                if flaw == "seed":
                    return hidden.square().mean() * np.random.default_rng().random()
                return hidden if flaw == "shape" else hidden.detach().mean()

        return Penalty()


@attrs.frozen
class BadProtocol:
    summary = Summary(axis="size")
    flaw: str
    sizes: tuple[int, ...] = points_field((30,), key="size")

    def run(self, data, point, bench):
        random = np.random.default_rng() if self.flaw == "seed" else bench.random("order")
        train = data.train.select(random.permutation(len(data.train))[: point["size"]])
        fitted = bench.fit(train, train if self.flaw == "validation" else None, n_classes=len(data.classes))
        return {} if self.flaw == "metric" else fitted.score(train if self.flaw == "leak" else data.test)


@hookimpl
def dataeff_learners():
    return {"bad-learner": BadLearner}


@hookimpl
def dataeff_datasets():
    return {"bad-dataset": BadDataset}


@hookimpl
def dataeff_regularizers():
    return {"bad-regularizer": BadRegularizer}


@hookimpl
def dataeff_protocols():
    return {"bad-protocol": BadProtocol}
