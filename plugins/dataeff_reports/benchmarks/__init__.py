"""Ranks and compares methods by one score over several tasks. It lays out no table."""
