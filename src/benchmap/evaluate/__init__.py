"""Every learner on every dataset, on shared folds, in isolated workers and through a cache."""

UNSETTLED = "evaluate/.unsettled"
"""A file in the results folder while it holds failures that may be the machine's. The next run tries again."""
