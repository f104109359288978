"""Runs trials: the runner, its engines, and the bench that fits and scores."""

from typing import TYPE_CHECKING

from dataeff_core.base.lazy import import_on_first_use

if TYPE_CHECKING:
    from dataeff_core.execution.engines import Finished as Finished
    from dataeff_core.execution.engines.devices import available_devices as available_devices
    from dataeff_core.execution.engines.local import default_jobs as default_jobs, one_thread as one_thread
    from dataeff_core.execution.engines.slot import Slot as Slot
    from dataeff_core.execution.engines.trial_payload import (
        TrialPayload as TrialPayload,
        origins_of as origins_of,
    )
    from dataeff_core.execution.execute import (
        bench_for as bench_for,
        data_for as data_for,
        measure as measure,
        run_protocol as run_protocol,
    )
    from dataeff_core.execution.runner import RunOptions as RunOptions, start_engine as start_engine
else:
    __getattr__, __dir__, __all__ = import_on_first_use(__name__)
