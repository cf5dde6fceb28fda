from benchmap import tables
from benchmap.config.settings import SealSettings
from benchmap.ledger.seal import in_words, seal
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal:
    sealed = seal(tables.read(snakemake.input.listing), SealSettings.read(snakemake.input.settings))
    tables.write(sealed, snakemake.output.sealed)
    if not snakemake.wildcards.study:
        terminal.say(in_words(sealed))
