"""All that a plugin sees. `dataeff_core` exports it."""
