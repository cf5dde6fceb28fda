"""The record of a run, and the commands that repeat it: `benchmap verify` and `benchmap export`."""

FOLDER_VARIABLE = "BENCHMAP_STUDY_FOLDER"
"""Where a rerun's paths start. Its config lies in a scratch folder, away from the data and the code."""
