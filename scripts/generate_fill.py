from benchmap import tables
from benchmap.config.settings import GenerateSettings
from benchmap.generate.fill import fill_holes
from benchmap.ledger.seal import unsealed
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal, terminal.progress("generate") as on_progress:
    settings = GenerateSettings.read(snakemake.input.settings)
    index, measures = tables.read(snakemake.input.listing), tables.read(snakemake.input.measures)
    usable = unsealed(index, snakemake.input.sealed, ever=True)
    tables.write_all(fill_holes(usable, measures, settings, snakemake.threads, on_progress), snakemake.output)
