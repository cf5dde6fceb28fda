from benchmap import tables
from benchmap.compare.imports import gather
from benchmap.compare.occam import occam
from benchmap.config.settings import CompareSettings
from benchmap.job import job

with job(snakemake.log[0]):
    settings = CompareSettings.read(snakemake.input.settings)
    cells, baselines = tables.read(snakemake.input.scores), tables.read(snakemake.input.baselines)
    index = tables.read(snakemake.input.index)
    tables.write_all(
        gather(cells, baselines, settings, index), [snakemake.output.scores, snakemake.output.notes]
    )
    models, failures = tables.read(snakemake.input.models), tables.read(snakemake.input.failures)
    tables.write(occam(models, settings.compare.alpha, failures, index), snakemake.output.occam)
