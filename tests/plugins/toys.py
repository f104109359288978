"""Quick entries for testing the runner."""

import os
import signal
import time
from pathlib import Path

import attrs
import numpy as np

from dataeff_core import Data, Samples, hookimpl


@attrs.frozen
class Blobs:
    def load(self):
        random = np.random.RandomState(int(os.environ.get("BLOBS_SEED", 0)))
        labels = np.arange(300) % 3
        images = (0.7 * random.rand(300, 1, 4, 4) + 0.1 * labels[:, None, None, None]).astype(np.float32)
        return Data("abc", Samples(images[:210], labels[:210]), Samples(images[210:], labels[210:]))


@attrs.frozen
class Centroids:
    means: np.ndarray

    def predict(self, images):
        return ((images[:, None] - self.means) ** 2).sum((2, 3, 4)).argmin(1)


@attrs.frozen
class Logged:
    """Nearest mean. It notes each fit, and waits while the file `hold` exists after `free` fits."""

    free: int = 10**6
    tag: str = ""

    def fit(self, task):
        with open("fits.log", "a") as log:
            print(os.getpid(), file=log)
        count = len(Path("fits.log").read_text().split())
        while count > self.free and Path("hold").exists():
            time.sleep(0.02)
        train = task.train
        model = Centroids(np.stack([train.images[train.labels == c].mean(0) for c in range(task.n_classes)]))
        train.images[:] = 0
        print("chatter from a learner")
        return model


@attrs.frozen
class Faulty:
    fault: str

    def fit(self, task):
        if self.fault == "raise":
            raise ValueError(f"no luck in {Path(__file__)}")
        if self.fault == "exit":
            os._exit(3)
        if self.fault == "sys.exit":
            raise SystemExit(0)
        if self.fault == "oom":
            os.kill(os.getpid(), signal.SIGKILL)  # what the kernel does when memory runs out
        if self.fault == "hang":
            time.sleep(600)
        return None if self.fault == "none" else self

    def predict(self, images):
        n = len(images)
        return {"nan": np.full(n, np.nan), "shape": np.zeros((n, 3)), "range": np.full(n, 7)}[self.fault]


@attrs.frozen
class Careless:
    """Uses the global generators, and imports torch only when it fits."""

    def fit(self, task):
        import torch

        return Centroids(0.1 * np.random.rand(3, 1, 4, 4) + torch.rand(3, 1, 4, 4).numpy())


@hookimpl
def dataeff_datasets():
    return {"blobs": Blobs}


@hookimpl
def dataeff_learners():
    return {"logged": Logged, "faulty": Faulty, "careless": Careless}
