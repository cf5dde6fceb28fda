from benchmap.compare.table.imports import read_table
from benchmap.config.settings import CompareSettings
from benchmap.runner.job import job

with job(snakemake.log[0]):
    read_table(CompareSettings.read(snakemake.input.settings), notes=[])
