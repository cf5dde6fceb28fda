from benchmap import tables
from benchmap.config.settings import SelectSettings
from benchmap.runner.job import job
from benchmap.select.stage import select_from_cells

with job(snakemake.log[0]):
    given, settings = snakemake.input, SelectSettings.read(snakemake.input.settings)
    selection = select_from_cells(
        *map(tables.read, [given.scores, given.sampled, given.baselines]),
        tables.read_pools(given.real, given.generated).set_index("dataset").drop(columns="pool"),
        tables.read_pools(given.real_index, given.generated_index).set_index("dataset")["rows"],
        settings.select,
        settings.alpha,
        settings.seed,
        tables.read(given.trials),
        settings.roster,
    )
    tables.write_all(selection, snakemake.output)
