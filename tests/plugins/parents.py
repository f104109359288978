"""Learners that start processes. The tests load this text as a plugin file, a package and a script."""

import concurrent.futures
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

import attrs
import numpy as np

from dataeff_core import hookimpl


@attrs.frozen
class Mean:
    value: np.ndarray


def mean_of(images):
    from own.maths import average

    return Mean(average(images))


@attrs.frozen
class Groups:
    groups: list

    def __len__(self):
        return len(self.groups)

    def __getitem__(self, index):
        return mean_of(self.groups[index])


@attrs.frozen
class Nearest:
    means: np.ndarray

    def predict(self, images):
        return ((images[:, None] - self.means) ** 2).sum((2, 3, 4)).argmin(1)


def means_by(way, groups):
    if way == "joblib":
        import joblib

        return joblib.Parallel(2)(joblib.delayed(mean_of)(group) for group in groups)
    if way == "loader":
        from torch.utils.data import DataLoader

        return list(DataLoader(Groups(groups), batch_size=None, num_workers=2))
    if way == "futures":
        with concurrent.futures.ProcessPoolExecutor(1) as pool:
            return list(pool.map(mean_of, groups))
    if way == "alone":
        return list(map(mean_of, groups))
    with multiprocessing.get_context(None if way == "pool" else way).Pool(1) as pool:
        return pool.map(mean_of, groups)


@attrs.frozen
class Parent:
    way: str

    def fit(self, task):
        Path("own/maths.py").write_text("raise SystemExit('edited since the run was planned')")
        groups = [task.train.images[task.train.labels == label] for label in range(task.n_classes)]
        means = means_by(self.way, groups)
        assert all(type(mean) is Mean for mean in means)
        return Nearest(np.stack([mean.value for mean in means]))


def note(pid):
    with open("children.log", "a") as log:
        print(pid, file=log)


@attrs.frozen
class Deserter:
    """Leaves a forked child, an orphan that ignores SIGTERM and a program in a session of its own."""

    then: str

    def fit(self, task):
        child = multiprocessing.get_context("fork").Process(target=time.sleep, args=(300,))
        child.start()
        note(child.pid)
        subprocess.run("trap '' TERM; sleep 300 & echo $! >> children.log", shell=True, check=True)
        if self.then == "crash":
            os._exit(3)
        sleeper = [sys.executable, "-c", "import time; time.sleep(300)"]
        note(subprocess.Popen(sleeper, start_new_session=True).pid)
        if self.then == "hang":
            time.sleep(300)
        return Nearest(task.train.images[:3])


@hookimpl
def dataeff_learners():
    return {"parent": Parent, "deserter": Deserter}
