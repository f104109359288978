"""Finds plugins, and turns typed text into checked entries."""

from dataeff_core.catalog.discovery import Catalog, Plugin

__all__ = ["Catalog", "Plugin"]
