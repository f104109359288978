"""Runs trials on a Dask cluster, for `--scheduler`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dataeff_core import hookimpl

if TYPE_CHECKING:
    from dataeff_core.execution import Finished
    from dataeff_core.planning import Trial


@hookimpl(trylast=True)  # any address may be Dask's, so other schedulers are asked first
def dataeff_scheduler(
    address: str, trials: "Sequence[Trial]", device: str, timeout: float | None
) -> "Finished":
    from dataeff_dask.cluster import on_cluster

    return on_cluster(trials, address, device, timeout)
