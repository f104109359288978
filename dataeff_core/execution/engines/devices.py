"""Chooses the device of each worker."""

import os

from dataeff_core.base.errors import InputError, unknown

DEVICES = ("cpu", "cuda", "auto")
# One thread per trial, whatever the number of workers: sums then round alike, and metrics repeat exactly.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def available_devices(device: str) -> list[str]:
    """The devices over which workers are spread."""
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    if device == "cpu":
        return ["cpu"]
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if device == "cuda" and not gpus:
        raise InputError(
            f"--device cuda needs a GPU, and torch {torch.__version__} finds none. Use cpu or auto."
        )
    return gpus or ["cpu"]


def worker_environment() -> dict[str, str]:
    # glibc would hand each batch's buffers back to the kernel, and fault them in again for the next.
    keep_memory = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
    # loky takes a worker that has imported torch for one that leaks, and restarts it.
    no_restart = {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}
    return {key: os.environ.get(key, value) for key, value in (keep_memory | no_restart).items()} | ONE_THREAD
