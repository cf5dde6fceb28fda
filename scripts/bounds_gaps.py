from benchmap import shards, tables
from benchmap.bounds.stage import gaps_and_bounds
from benchmap.config.settings import BoundsSettings
from benchmap.job import job

with job(snakemake.log[0]) as terminal, terminal.progress("bounds") as on_progress:
    settings = BoundsSettings.read(snakemake.input.settings)
    index = tables.read(snakemake.input.listing)
    if snakemake.input.shards:
        found = shards.join(snakemake.input.shards, index)
    else:
        found = gaps_and_bounds(index, settings, snakemake.threads, on_progress)
    tables.write(found, snakemake.output.bounds)
