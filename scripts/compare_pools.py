from benchmap import tables
from benchmap.compare.by import read_members
from benchmap.compare.pools import compare_pools
from benchmap.config.settings import CompareSettings
from benchmap.runner.job import job

with job(snakemake.log[0]):
    cells, baselines = tables.read(snakemake.input.scores), tables.read(snakemake.input.baselines)
    settings = CompareSettings.read(snakemake.input.settings)
    more = {"siblings": settings.roster.siblings, "by": read_members(settings, cells, snakemake.input)}
    comparison = compare_pools(cells, baselines, settings.compare, settings.champion, settings.seed, **more)
    tables.write_all(comparison, snakemake.output)
