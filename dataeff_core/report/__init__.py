"""Reports. They read records alone, so they work where the plugins that made them are not installed."""
