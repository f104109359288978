"""Engines run trials: in this process, in local workers, or on a Dask cluster."""

from collections.abc import Generator

from dataeff_core.planning.trial import Outcome, Trial

Finished = Generator[tuple[Trial, Outcome], None, None]
"""What every engine yields, in the order of finishing. Closing it stops the engine's workers."""
