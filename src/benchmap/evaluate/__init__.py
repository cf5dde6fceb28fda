"""Every learner on every dataset, on shared folds, in isolated workers and through a cache."""

LAST_RUN = "evaluate/.last-run.json"
"""The record of what the last finished run's cells were made from, by which the next says what changed."""
