from benchmap import tables
from benchmap.config.settings import OrderingSettings
from benchmap.ordering.machine import order
from benchmap.runner.job import job

if __name__ == "__main__":  # A spawned worker imports this file.
    with job(snakemake.log[0]) as terminal, terminal.progress("ordering") as on_progress:
        settings = OrderingSettings.read(snakemake.input.settings)
        tables.write_all(order(settings, snakemake.threads, on_progress), snakemake.output)
