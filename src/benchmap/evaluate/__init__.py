"""Every learner on every dataset, on shared folds, in isolated workers and through a cache."""

SKIPPED = "skipped, after another fold had no result within `evaluate.timeout`"
"""The message of a cell that was never begun."""
