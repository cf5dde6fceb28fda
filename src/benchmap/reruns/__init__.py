"""The record of a run, and the commands that repeat it: `benchmap verify` and `benchmap export`."""
