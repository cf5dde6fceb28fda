from benchmap import tables
from benchmap.config.settings import EvaluateSettings
from benchmap.evaluate import methods, reads
from benchmap.learners.source import write_sources
from benchmap.runner.job import job

if __name__ == "__main__":  # A spawned worker imports this file.
    with job(snakemake.log[0]):
        settings = EvaluateSettings.read(snakemake.input.settings)
        reads.forget(settings.outdir)
        by_name, sources = methods.built(settings)
        write_sources(sources, snakemake.output.sources)
        tables.write(methods.summarise(settings, by_name), snakemake.output.learners)
