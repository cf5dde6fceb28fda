from benchmap.ablations.sharing import share
from benchmap.runner.job import job

with job(snakemake.log[0]):
    share(snakemake.input.tables, snakemake.output)
