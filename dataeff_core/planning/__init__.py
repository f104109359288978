"""Crosses entries into trials, gives them ids, and drops those that are done."""
