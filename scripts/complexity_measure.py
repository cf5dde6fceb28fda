from benchmap import shards, tables
from benchmap.complexity.survey import Survey, survey
from benchmap.config.settings import ComplexitySettings
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal, terminal.progress("complexity") as on_progress:
    settings = ComplexitySettings.read(snakemake.input.settings)
    index = tables.read(snakemake.input.listing)
    if snakemake.input.measures:
        found = Survey(
            shards.join(snakemake.input.measures, index), shards.join(snakemake.input.notes, index)
        )
    else:
        found = survey(index, settings, snakemake.threads, on_progress)
    tables.write_all(found, snakemake.output)
