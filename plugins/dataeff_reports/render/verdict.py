"""Words a verdict: the sentence below a ranked table, and that on two rows which `compare` prints."""

from collections.abc import Mapping

import attrs

from dataeff_core.analysis import Estimate, Measured
from dataeff_reports.benchmarks.averages import GapOverTasks
from dataeff_reports.boards.significance import Cell
from dataeff_reports.render.scale import Scale

_MARK = "The mark is on the best score and on close ones that cannot be told from it"
_CLOSEST_FIRST = ("tied", "noisy", "behind")


def mark_sentence(finding: str = "") -> str:
    """Return the sentence that explains the mark, and ends in a finding if there is one."""
    return f"{_MARK}: {finding}" if finding else f"{_MARK}."


def finding_on(cells: Mapping[str, Cell], scale: Scale, where: str = "") -> str:
    """Say how the best of some rows stands against its closest rival. Empty if no two could be tested.

    The cells come by their rows' labels, in the order of their ranks.
    """
    leader = next((label for label, cell in cells.items() if cell.verdict == "best"), None)
    rivals = [
        (label, cell, cell.lead_of_best)
        for verdict in _CLOSEST_FIRST
        for label, cell in cells.items()
        if cell.verdict == verdict and cell.lead_of_best
    ]
    if leader is None or not rivals:
        return ""
    rival, cell, lead = rivals[0]
    finding = f"{leader} {_verb(cell, lead)} {rival}{where} by {_size_of(lead, scale)}"
    if isinstance(lead, GapOverTasks):
        finding += f" and wins on {lead.wins} of {lead.n_tasks} tasks"
    if not lead.is_real:
        finding += _doubt(cell, lead)
    untested = [label for label, each in cells.items() if each.verdict == "untested"]
    if untested:
        finding += f"; {', '.join(untested)} cannot be tested against it"
    return f"{finding}."


def _verb(rival: Cell, lead: Measured) -> str:
    if rival.verdict == "behind":
        return "beats"
    # With unequal repeats, the best may be the worse one on the draws that the two share.
    return "trails" if lead.is_real else "leads"


def _size_of(lead: Measured, scale: Scale) -> str:
    assert lead.tested is not None
    gap = _made_positive(lead.tested)
    return f"{_in_points(scale.number(gap.mean), scale)} ({scale.span(gap)} on {_basis(lead)})"


def _made_positive(gap: Estimate) -> Estimate:
    if gap.mean >= 0:
        return gap
    low, high = gap.bounds
    return attrs.evolve(gap, mean=-gap.mean, bounds=(-high, -low))


def _doubt(rival: Cell, lead: Measured) -> str:
    if isinstance(lead, GapOverTasks) and lead.on_these_tasks.is_real:
        return ", a gap that holds on these tasks but may not on others"
    if rival.verdict == "noisy":
        return ", but the gap varies too widely to be sure"
    return ", which could be chance"


def _in_points(number: str, scale: Scale) -> str:
    return f"{number} points" if scale.is_percent else number


def _basis(lead: Measured) -> str:
    """Return what the interval and the verdict of a difference are about."""
    if not isinstance(lead, GapOverTasks):
        return "new data"
    return "new data of these tasks" if lead.is_about_these_tasks else "new tasks"


def lead_sentence(first: str, second: str, lead: Measured, scale: Scale, where: str = "") -> str:
    """Say how far the first is from the second, with the interval and whether the gap is real."""
    gap = _in_points(scale.number(lead.on_this_test_set.mean, "+"), scale)
    sentence = f"{first} against {second}{where}: {gap}"
    if lead.p_value is not None:
        sentence += f" ({scale.span(lead.tested, '+')} on {_basis(lead)})"
    if isinstance(lead, GapOverTasks):
        sentence += f", ahead on {lead.wins} of {lead.n_tasks} tasks"
    if lead.p_value is None:
        return f"{sentence}, which these trials cannot test."
    if not lead.is_real:
        return f"{sentence}, which chance could explain."
    return f"{sentence}, a real gap."
