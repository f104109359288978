"""Runs trials: the runner, its engines, and the bench that fits and scores."""
