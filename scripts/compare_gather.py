from benchmap import tables
from benchmap.compare.families import related_in
from benchmap.compare.gather import gather
from benchmap.compare.occam import occam, with_trials
from benchmap.config.settings import CompareSettings, LedgerSettings
from benchmap.files import unchanged
from benchmap.ledger.recording import record
from benchmap.runner.job import job

with job(snakemake.log[0]):
    given, settings = snakemake.input, CompareSettings.read(snakemake.input.settings)
    cells, baselines, index, missing = map(
        tables.read, [given.scores, given.baselines, given.listing, given.missing]
    )
    with unchanged(settings.files):
        gathered = gather(cells, baselines, settings, index, missing["dataset"].dropna())
    record(gathered.scores, LedgerSettings.read(given.ledger))
    tables.write_all(gathered, [snakemake.output.scores, snakemake.output.notes])
    models = with_trials(tables.read(given.models), tables.read(given.trials), settings.roster.entries)
    related = related_in(index, settings.compare.families)
    found = occam(models, settings.compare.alpha, tables.read(given.failures), related)
    tables.write(found, snakemake.output.occam)
