"""Toolkit for reports: records to numbers. It reads records alone, so it needs no plugin installed."""

from dataeff_core.analysis.forecast import curve_of
from dataeff_core.analysis.powerlaw import Unsupported, fit_power_law
from dataeff_core.analysis.significance import level_among
from dataeff_core.analysis.stats import ALPHA, Estimate, Share
from dataeff_core.analysis.tracks import Row, Track, tracks_of
from dataeff_core.analysis.uncertainty import Term, measure
from dataeff_core.store.naming import spec_of

__all__ = [
    "ALPHA",
    "Estimate",
    "Row",
    "Share",
    "Term",
    "Track",
    "Unsupported",
    "curve_of",
    "fit_power_law",
    "level_among",
    "measure",
    "spec_of",
    "tracks_of",
]
