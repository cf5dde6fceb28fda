"""Datasets, tasks and suites from OpenML, through a cache."""
