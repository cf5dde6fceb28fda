from benchmap.config.settings import RerunsSettings
from benchmap.reruns.record import write_manifest
from benchmap.runner.job import job

with job(snakemake.log[0]):
    write_manifest(RerunsSettings.read(snakemake.input.settings), snakemake.input.made)
