"""Every learner on every dataset, on shared folds, in isolated workers and through a cache."""

UNSETTLED = "evaluate/.unsettled"
"""It marks results with failures that may be the machine's, so that the next run tries those again."""
