"""Fits a learner and checks its model, for trials and for `predict` alike."""
