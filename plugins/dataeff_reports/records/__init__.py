"""Chooses the records that a command is about."""
