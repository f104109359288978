"""Uses a learner on all labels of a dataset: predictions, and what to label next. Nothing is recorded."""
