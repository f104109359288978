"""Ranks, compares and forecasts the rows of one track. It lays out no table."""
