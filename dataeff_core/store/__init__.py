"""The registry: records in a TinyDB file that survives crashes and concurrent runs."""

from dataeff_core.store.registry import DEFAULT_REGISTRY, Registry, reference_registry

__all__ = ["DEFAULT_REGISTRY", "Registry", "reference_registry"]
