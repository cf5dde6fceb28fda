"""Learners that a few of their training points determine."""
