"""Toolkit for readers of a user's own data: pixels, columns and labels become a dataset."""
