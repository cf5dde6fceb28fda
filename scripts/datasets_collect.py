from benchmap import tables
from benchmap.config.settings import DatasetsSettings
from benchmap.datasets.collect import collect
from benchmap.datasets.overview import overview
from benchmap.files import unchanged
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal:
    settings = DatasetsSettings.read(snakemake.input.settings)
    with unchanged(settings.files), terminal.progress("datasets") as on_progress:
        collection = collect(settings, on_progress)
    tables.write_all(collection, snakemake.output)
    terminal.say(overview(collection.index, collection.notes, collection.missing))
