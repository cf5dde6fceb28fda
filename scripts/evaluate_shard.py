from benchmap import tables
from benchmap.config.settings import EvaluateSettings, RetrySettings
from benchmap.evaluate.shard import run_shard
from benchmap.learners.source import read_sources
from benchmap.ledger.seal import unsealed
from benchmap.runner.job import job

if __name__ == "__main__":  # A spawned worker imports this file.
    with job(snakemake.log[0]) as terminal, terminal.progress("evaluate") as on_progress:
        index = tables.read_pools(snakemake.input.real, snakemake.input.generated)
        cells = run_shard(
            unsealed(index, snakemake.input.sealed),
            tables.read(snakemake.input.folds),
            read_sources(snakemake.input.sources),
            EvaluateSettings.read(snakemake.input.settings),
            share=snakemake.wildcards.scatteritem,
            cores=snakemake.threads,
            on_progress=on_progress,
            retry_before=RetrySettings.read(snakemake.input.retry).before,
            may_get_more_memory=snakemake.resources.get("retries_left", 0) > 0,
            spool=snakemake.output.spool,
            say=terminal.say,
            place=snakemake.wildcards.study,
        )
        tables.write(cells, snakemake.output.cells)
