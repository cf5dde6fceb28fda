from benchmap import tables
from benchmap.config.settings import LedgerSettings, SelectSettings
from benchmap.runner.job import job
from benchmap.select.past import Past
from benchmap.select.stage import select_from_cells

with job(snakemake.log[0]):
    given, settings = snakemake.input, SelectSettings.read(snakemake.input.settings)
    cells, sampled, baselines = map(tables.read, [given.scores, given.sampled, given.baselines])
    selection = select_from_cells(
        *(cells, sampled, baselines),
        tables.read_pools(given.real, given.generated).set_index("dataset").drop(columns="pool"),
        tables.read_pools(given.real_index, given.generated_index).set_index("dataset")["rows"],
        settings.select,
        settings.alpha,
        settings.seed,
        tables.read(given.trials),
        settings.roster,
        Past.read(cells, LedgerSettings.read(given.ledger), given.looks, given.sealed),
    )
    tables.write_all(selection, snakemake.output)
