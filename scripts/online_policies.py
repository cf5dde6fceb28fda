from benchmap import tables
from benchmap.config.settings import OnlineSettings
from benchmap.online.stage import online_from_cells
from benchmap.runner.job import job

with job(snakemake.log[0]):
    given, settings = snakemake.input, OnlineSettings.read(snakemake.input.settings)
    regrets = online_from_cells(
        tables.read(given.scores),
        tables.read(given.baselines),
        tables.read(given.places).set_index("dataset"),
        settings.online,
        pool=settings.pool,
        axes=settings.axes,
        bins=settings.bins,
        seed=settings.seed,
    )
    tables.write_all(regrets, snakemake.output)
