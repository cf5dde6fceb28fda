from benchmap import tables
from benchmap.config.settings import ReferenceSettings
from benchmap.files import unchanged
from benchmap.reference.stage import read_published
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal:
    settings = ReferenceSettings.read(snakemake.input.settings)
    with unchanged(settings.files):
        found = read_published(settings)
    tables.write_all(found, snakemake.output)
    terminal.say("\n    - ".join([f"  {settings.reference.path}", *found.notes["note"]]))
