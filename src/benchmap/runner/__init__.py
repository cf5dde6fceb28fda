"""Running a study with Snakemake: its settings, its lock, its jobs, and recovery after a crash."""
