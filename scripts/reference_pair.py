from benchmap import tables
from benchmap.config.settings import ReferenceSettings
from benchmap.reference.stage import pair
from benchmap.runner.job import job

with job(snakemake.log[0]):
    given, settings = snakemake.input, ReferenceSettings.read(snakemake.input.settings)
    named = [
        name for path in (given.listing, given.missing) for name in tables.read(path)["dataset"].dropna()
    ]
    tables.write_all(
        pair(tables.read(given.published), tables.read(given.scores), settings, named), snakemake.output
    )
