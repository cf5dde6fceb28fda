from benchmap import shards, tables
from benchmap.complexity.survey import survey
from benchmap.config.settings import ComplexitySettings
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal, terminal.progress("complexity") as on_progress:
    settings = ComplexitySettings.read(snakemake.input.settings)
    index = shards.datasets_of(tables.read(snakemake.input.listing), snakemake.wildcards.scatteritem)
    found = survey(index, settings, snakemake.threads, on_progress)
    tables.write(found.measures, snakemake.output.measures)
    tables.write(found.notes, snakemake.output.notes)
