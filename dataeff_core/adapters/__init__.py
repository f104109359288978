"""Makes learners of torch modules and scikit-learn estimators. `dataeff_core` exports them."""
