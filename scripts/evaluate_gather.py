from benchmap import tables
from benchmap.evaluate.gather import gather
from benchmap.runner.job import job

with job(snakemake.log[0]):
    tables.write_all(gather([tables.read(shard) for shard in snakemake.input.shards]), snakemake.output)
