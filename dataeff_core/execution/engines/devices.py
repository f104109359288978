"""Chooses the device of each worker."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from dataeff_core.base.errors import InputError, notices, unknown

DEVICES = ("cpu", "cuda", "auto")
_SECONDS_TO_ANSWER = 180
# One thread per trial, whatever the number of workers: sums then round alike, and metrics repeat exactly.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def visible_devices(device: str) -> list[str]:
    """Return the devices that torch sees, without starting a GPU."""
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


def available_devices(device: str) -> list[str]:
    """Return the devices that work. A visible GPU may be full, taken, or too old for torch."""
    visible = visible_devices(device)
    if visible == ["cpu"]:
        return visible
    with ThreadPoolExecutor(len(visible)) as threads:
        faults = dict(zip(visible, threads.map(_fault_of, visible), strict=True))
    usable = [gpu for gpu, fault in faults.items() if not fault]
    reasons = [f"{gpu} cannot be used: {fault}" for gpu, fault in faults.items() if fault]
    if device == "cuda" and not usable:
        raise InputError("\n  ".join(["--device cuda needs a GPU that works. Use cpu or auto.", *reasons]))
    for reason in reasons:
        notices.warning("%s Running on %s.", reason, ", ".join(usable) or "the CPU")
    return usable or ["cpu"]


def _fault_of(gpu: str) -> str | None:
    """Try a GPU in a new process, which frees its memory afterwards. Return what went wrong."""
    from dataeff_core.execution.engines.worker import Worker

    worker = Worker(worker_environment())
    try:
        worker.call(_compute_on, gpu, timeout=_SECONDS_TO_ANSWER)
        return None
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0]
        return f"{type(error).__name__}: {first_line}".rstrip(".: ") + "."
    finally:
        worker.stop()


def _compute_on(gpu: str) -> None:
    import torch

    ones = torch.ones(1, 1, 4, 4, device=gpu)
    torch.conv2d(ones @ ones, ones).item()


def gpu_is_broken(device: str) -> bool:
    """Return whether every CUDA call of this process fails, as after a device-side assert."""
    torch = sys.modules.get("torch")
    try:
        if torch and torch.cuda.is_initialized():
            torch.cuda.synchronize(None if device == "cpu" else device)
    except RuntimeError:
        return True
    return False


def worker_environment() -> dict[str, str]:
    # glibc would hand each batch's buffers back to the kernel, and fault them in again for the next.
    keep_memory = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
    return {key: os.environ.get(key, value) for key, value in keep_memory.items()} | ONE_THREAD
