"""Uses a learner on all labels of a dataset: to predict, to choose labels, to check them."""
