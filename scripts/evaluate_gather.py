from benchmap import tables
from benchmap.config.settings import LedgerSettings
from benchmap.evaluate.gather import gather, store
from benchmap.ledger.recording import record
from benchmap.runner.job import job

with job(snakemake.log[0]):
    shards = [tables.read(shard) for shard in snakemake.input.shards]
    evaluation = gather(shards)
    # The look is entered before anyone can see the scores.
    record(evaluation.scores, LedgerSettings.read(snakemake.input.recorded_in))
    tables.write_all(evaluation, [path for path in snakemake.output if path.endswith(".csv")])
    store(shards, snakemake.input.spools, snakemake.output.predictions)
