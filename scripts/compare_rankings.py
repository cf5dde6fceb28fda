from benchmap import tables
from benchmap.compare.by import read_members
from benchmap.compare.rankings import rankings
from benchmap.config.settings import CompareSettings
from benchmap.runner.job import job

with job(snakemake.log[0]):
    given, settings = snakemake.input, CompareSettings.read(snakemake.input.settings)
    cells, *others = map(tables.read, [given.scores, given.trials, given.metrics, given.baselines])
    found = rankings(cells, *others, settings.roster, read_members(settings, cells, given))
    tables.write_all(found, snakemake.output)
