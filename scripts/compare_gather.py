from benchmap import tables
from benchmap.compare.gather import gather
from benchmap.compare.occam import occam, with_trials
from benchmap.config.settings import CompareSettings
from benchmap.files import unchanged
from benchmap.runner.job import job

with job(snakemake.log[0]):
    settings = CompareSettings.read(snakemake.input.settings)
    cells, baselines = tables.read(snakemake.input.scores), tables.read(snakemake.input.baselines)
    index = tables.read(snakemake.input.index)
    with unchanged(settings.files):
        gathered = gather(cells, baselines, settings, index)
    tables.write_all(gathered, [snakemake.output.scores, snakemake.output.notes])
    models, failures = tables.read(snakemake.input.models), tables.read(snakemake.input.failures)
    models = with_trials(models, tables.read(snakemake.input.trials), settings.roster.entries)
    tables.write(occam(models, settings.compare.alpha, failures, index), snakemake.output.occam)
