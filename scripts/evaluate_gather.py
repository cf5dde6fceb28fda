from benchmap import tables
from benchmap.evaluate.gather import gather, store
from benchmap.runner.job import job

with job(snakemake.log[0]):
    shards = [tables.read(shard) for shard in snakemake.input.shards]
    tables.write_all(gather(shards), [path for path in snakemake.output if path.endswith(".csv")])
    store(shards, snakemake.input.spools, snakemake.output.predictions)
