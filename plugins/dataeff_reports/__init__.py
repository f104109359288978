"""Reports on the records: leaderboards, comparisons, plots, forecasts, exports and the web page."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from dataeff_core import hookimpl

if TYPE_CHECKING:
    import pandas as pd

    from dataeff_core import Record, RunResult
    from dataeff_reports.render.leaderboard import Leaderboard


@hookimpl
def dataeff_commands() -> dict[str, Callable[..., int | None]]:
    from dataeff_reports import commands

    return {
        "leaderboard": commands.leaderboard,
        "compare": commands.compare,
        "plot": commands.plot,
        "forecast": commands.forecast,
        "reproduce": commands.reproduce,
        "export": commands.export,
    }


@hookimpl(trylast=True)
def dataeff_leaderboard(result: "RunResult") -> "Leaderboard":
    from dataeff_reports.api import leaderboard_of_run

    return leaderboard_of_run(result)


@hookimpl(trylast=True)
def dataeff_frame(records: "list[Record]") -> "pd.DataFrame":
    from dataeff_reports.render.export import trial_frame

    return trial_frame(records)
