from benchmap.config.section import listed
from benchmap.config.settings import LedgerSettings
from benchmap.ledger.recording import write_looks
from benchmap.runner.job import job

with job(snakemake.log[0]):
    write_looks(list(map(LedgerSettings.read, listed(snakemake.input.settings))), snakemake.output[0])
