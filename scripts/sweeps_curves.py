from benchmap import tables
from benchmap.config.settings import SweepsSettings
from benchmap.runner.job import job
from benchmap.sweeps.curves import sweep_curves

with job(snakemake.log[0]):
    tables.write_all(sweep_curves(SweepsSettings.read(snakemake.input.settings)), snakemake.output)
