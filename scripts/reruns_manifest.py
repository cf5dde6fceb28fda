from benchmap.config.settings import RerunsSettings
from benchmap.job import job
from benchmap.reruns.record import write_manifest

with job(snakemake.log[0]):
    write_manifest(RerunsSettings.read(snakemake.input.settings), snakemake.input.made)
