"""Records to numbers. It reads records alone, so it works where a plugin is not installed."""
