from benchmap import shards, tables
from benchmap.bounds.stage import gaps_and_bounds
from benchmap.config.settings import BoundsSettings
from benchmap.ledger.seal import unsealed
from benchmap.runner.job import job

if __name__ == "__main__":  # A spawned worker imports this file.
    with job(snakemake.log[0]) as terminal, terminal.progress("bounds") as on_progress:
        index = unsealed(tables.read(snakemake.input.listing), snakemake.input.sealed)
        if snakemake.input.shards:
            found = shards.join(snakemake.input.shards, index)
        else:
            settings = BoundsSettings.read(snakemake.input.settings)
            retried = snakemake.resources.get("retries_left", 0) > 0
            found = gaps_and_bounds(index, settings, snakemake.threads, on_progress, retried)
        tables.write(found, snakemake.output.bounds)
