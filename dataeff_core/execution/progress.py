"""Shows how far a run is, on stderr: a bar in a terminal, and a line now and then in a log."""

import datetime
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from statistics import fmean
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from dataeff_core.base.clock import watching
from dataeff_core.base.errors import inert
from dataeff_core.planning.trial import Outcome, Trial

_SECONDS_BETWEEN_LINES = 10
_WORTH_A_LINE = 300
_ENOUGH_TO_ESTIMATE = 4  # the first trials also pay for imports


class RunProgress:
    def __init__(self, trials: Sequence[Trial], *, quiet: bool = False, live: bool = True) -> None:
        self._total, self._done = len(trials), 0
        self._left = Counter(map(_cell, trials))
        self._seconds: dict[object, list[float]] = defaultdict(list)
        self._waits: dict[object, list[float]] = defaultdict(list)
        self._started, self._shown = time.monotonic(), 0.0
        self._faults_shown: set[tuple[str, ...]] = set()
        self._cleanup = ExitStack()
        self._console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, soft_wrap=True)
        self._live = live and not quiet and self._console.is_terminal
        columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
        self._bar = Progress(*columns, console=self._console, transient=True, redirect_stdout=False)
        self._task = self._bar.add_task(f"0/{self._total} trials", total=self._total)

    def __enter__(self) -> Self:
        if self._live:
            self._cleanup.enter_context(self._bar)
        stopped, largest_step = threading.Event(), self._cleanup.enter_context(watching())
        watcher = threading.Thread(target=self._show_steps, args=(largest_step, stopped), daemon=True)
        watcher.start()
        self._cleanup.callback(watcher.join)
        self._cleanup.callback(stopped.set)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _show_steps(
        self, largest: Callable[[], tuple[int, int, str] | None], stopped: threading.Event
    ) -> None:
        task, shown = self._bar.add_task("", visible=False), 0.0
        while not stopped.wait(0.3):
            total, done, what = largest() or (0, 0, "")
            text = f"{done:,}/{total:,} {what}"
            self._bar.update(task, total=total, completed=done, description=text, visible=bool(total))
            if (
                total >= _WORTH_A_LINE
                and not self._live
                and time.monotonic() - shown > _SECONDS_BETWEEN_LINES
            ):
                shown = time.monotonic()
                self.say(text)

    def say(self, text: str) -> None:
        self._console.print(inert(text), emoji=False)

    def advance(self, trial: Trial, outcome: Outcome) -> None:
        self._done += 1
        self._waits[trial.combination].append(outcome.waited_seconds)
        self._left[_cell(trial)] -= 1
        self._seconds[_cell(trial)].append(max(0, outcome.seconds - outcome.shared_seconds) + 1e-3)
        if outcome.error:
            self._say_failed(trial, outcome.error)
        now = time.monotonic()
        if self._done == 1:  # starting the workers took time, and will not again
            self._started = max(self._started, now - self._seconds[_cell(trial)][0] - outcome.waited_seconds)
        if now - self._shown > (0.1 if self._live else _SECONDS_BETWEEN_LINES):
            self._shown = now
            text = f"{self._done}/{self._total} trials"
            if self._done >= min(_ENOUGH_TO_ESTIMATE, self._total):
                text += f", about {self._time_left(now)} left"
            self._bar.update(self._task, completed=self._done, description=text)
            if not self._live:
                self.say(text)

    def _say_failed(self, trial: Trial, error: Mapping[str, str]) -> None:
        """Print a failure, with its traceback unless that has been shown for another trial."""
        frames = [line for line in error["traceback"].splitlines() if line.startswith("  File ")]
        fault = error["kind"], *frames
        if fault in self._faults_shown:
            self.say(f"FAILED {trial}: {error['message']}")
        else:
            self.say(f"FAILED {trial}\n{error['traceback'].rstrip() or error['message']}")
        self._faults_shown.add(fault)

    def _time_left(self, now: float) -> datetime.timedelta:
        """Trials differ a thousandfold in cost, so each is expected to take as long as its other repeats."""
        means = {cell: fmean(seconds) for cell, seconds in self._seconds.items()}
        typical = fmean(means.values())
        # Encoding will not be done again, but even the shortest wait, for reading the features, will.
        reading = {of: min(waits) for of, waits in self._waits.items() if len(waits) >= _ENOUGH_TO_ESTIMATE}
        work_left = sum(
            count * (means.get(cell, typical) + reading.get(cell[0], 0)) for cell, count in self._left.items()
        )
        work_done = sum(map(sum, [*self._seconds.values(), *self._waits.values()]))
        return datetime.timedelta(seconds=round((now - self._started) * work_left / work_done))


def _cell(trial: Trial) -> tuple[object, str]:
    return trial.combination, str(trial.point)
