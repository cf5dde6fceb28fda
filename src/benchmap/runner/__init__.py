"""Running the workflow. This is the only package that knows Snakemake."""

CONFIG_VARIABLE = "BENCHMAP_CONFIG"
"""The config files of `benchmap run`, one to a line. Snakemake would parse a --configfile more strictly."""
FOLDER_VARIABLE = "BENCHMAP_STUDY_FOLDER"
"""Where the config's paths start, if not from its own folder."""
PROFILE_NOTICE = "Using workflow specific profile"
"""The start of a line that Snakemake prints at every run, before any logger could filter it."""
