from benchmap import tables
from benchmap.config.settings import FoldsSettings
from benchmap.evaluate.plan import plan
from benchmap.runner.job import job

with job(snakemake.log[0]):
    index = tables.read_pools(snakemake.input.real, snakemake.input.generated)
    tables.write_all(plan(index, FoldsSettings.read(snakemake.input.settings)), snakemake.output)
