from benchmap import tables
from benchmap.config.settings import FoldsSettings
from benchmap.evaluate.plan import plan
from benchmap.ledger.seal import unsealed
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal:
    index = unsealed(
        tables.read_pools(snakemake.input.real, snakemake.input.generated), snakemake.input.sealed
    )
    planned = plan(index, FoldsSettings.read(snakemake.input.settings))
    tables.write_all(planned, snakemake.output)
    for remark in [] if snakemake.wildcards.study else planned.remarks:
        terminal.say(remark)
