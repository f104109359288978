"""Workers and GPUs that fail: first with a stand-in for torch, then on a real GPU if there is one."""

import os
import subprocess
import sys

import pytest
import torch
from conftest import DATAEFF, TOYS, shell, stored, write

pytestmark = pytest.mark.workers

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
RUN = [*DATAEFF, "run", *TOYS, "-d", "blobs", "-p", "learning-curve(per_class=2)", "--plugin", "gpu.py"]

TORCH = """
import os
from unittest import mock

__version__ = "0"
GPUS = os.environ["GPUS"].split()
cuda = mock.Mock(device_count=lambda: len(GPUS))
manual_seed = conv2d = mock.Mock()
initial_seed = lambda: mock.ANY  # as if the learner had seeded it

class Tensor:
    item = __matmul__ = mock.Mock()

    def __getitem__(self, index):
        if max(index) > 3:
            cuda.synchronize.side_effect = RuntimeError("CUDA error: device-side assert triggered")
        cuda.synchronize()
        return self

def ones(*shape, device):
    state = "good" if device == "cpu" else GPUS[int(device[5:])]
    if state == "old":
        raise RuntimeError("CUDA error: no kernel image is available\\nMore advice")
    if state == "crashes":
        os._exit(9)
    return Tensor()

def tensor(values, device):
    return values
"""

LEARNER = """
import os
import attrs
import numpy as np
from dataeff_core import hookimpl

@attrs.frozen
class Indexer:
    row: int = 0
    fail: bool = False

    def fit(self, task):
        import torch

        with open("used.log", "a") as log:
            print(task.device, os.getpid(), file=log)
        torch.ones(4, device=task.device)[torch.tensor([self.row], device=task.device)].item()
        assert not self.fail
        return self

    def predict(self, images):
        return np.zeros(len(images), int)

@hookimpl
def dataeff_learners():
    return {"indexer": Indexer}
"""


@pytest.fixture(autouse=True)
def learner(sandbox):
    write("gpu.py", LEARNER)


def with_gpus(states):
    write("site-packages/torch/__init__.py", TORCH)
    return os.environ | {"PYTHONPATH": os.path.abspath("site-packages"), "GPUS": states}


def used():
    """The device and the process of each fit."""
    with open("used.log") as log:
        return [line.split() for line in log]


@pytest.mark.parametrize(("states", "device"), [("old", "cpu"), ("old good crashes", "cuda:1")])
def test_auto_passes_over_gpus_that_do_not_work(states, device):
    done = shell(*RUN, "-l", "indexer", "--repeats", "2", "--device", "auto", env=with_gpus(states))
    assert done.stderr.count("cuda:0 cannot be used: RuntimeError: CUDA error: no kernel image") == 1
    assert [each for each, _ in used()] == [device] * 2


def test_cuda_says_why_no_gpu_works():
    done = shell(*RUN, "-l", "indexer", "--device", "cuda", env=with_gpus("old"), status=2)
    assert "no kernel image" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("gpu", ["stand-in", pytest.param("real", marks=needs_gpu)])
def test_a_device_side_assert_costs_one_trial_and_only_it_costs_a_worker(gpu):
    learners = ["-l", "indexer(fail=True)", "-l", "indexer(row=grid(0, 1000, 1, 2))"]
    environment = with_gpus("good") if gpu == "stand-in" else None
    shell(*RUN, *learners, "--device", "cuda", "-j", "1", env=environment, status=1)
    failed = {r["learner"]["params"]["row"]: r["error"] for r in stored() if r["status"] == "failed"}
    assert failed.keys() == {0, 1000} and "device-side assert" in failed[1000]["message"]
    workers = [worker for _, worker in used()]
    assert [workers.index(worker) for worker in workers] == [0, 0, 0, 3, 3]


@needs_gpu
def test_auto_takes_a_real_gpu_and_the_caller_holds_none_of_it():
    script = """
        import dataeff_core, torch
        dataeff_core.run(
            datasets="digits", learners="indexer", protocols="learning-curve(per_class=2)",
            plugins=["gpu.py"], device="auto",
        )
        assert not torch.cuda.is_initialized()
    """
    shell(sys.executable, write("script.py", script))
    assert used()[0][0].startswith("cuda") and stored()[0]["status"] == "ok"


@needs_gpu
def test_auto_leaves_a_real_gpu_on_which_torch_can_allocate_nothing():
    """The cap is on these processes alone, so the GPU's other users notice nothing."""
    environment = os.environ | {"PYTORCH_CUDA_ALLOC_CONF": "per_process_memory_fraction:0.000001"}
    trial = [sys.executable, "-c", "import torch; torch.ones(1, device='cuda')"]
    if not subprocess.run(trial, env=environment, capture_output=True).returncode:
        pytest.skip("this torch ignores the cap")
    done = shell(*RUN, "-l", "indexer", "--device", "auto", env=environment)
    assert "cuda:0 cannot be used" in done.stderr and used()[0][0] == "cpu"
