"""Every learner on every dataset, on shared folds, in isolated workers and through a cache."""

UNSETTLED = "evaluate/.unsettled"
"""It marks results with failures that may be the machine's, so that the next run tries those again."""

SKIPPED = "skipped, after another fold had no result within `evaluate.timeout`"
"""The message of a cell that was never begun."""
