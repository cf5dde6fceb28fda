from benchmap import tables
from benchmap.config.settings import FoldsSettings
from benchmap.evaluate.plan import plan
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal:
    index = tables.read_pools(snakemake.input.real, snakemake.input.generated)
    planned = plan(index, FoldsSettings.read(snakemake.input.settings))
    tables.write_all(planned, snakemake.output)
    for remark in [] if snakemake.wildcards.study else planned.remarks:
        terminal.say(remark)
