from benchmap import tables
from benchmap.ablations.effects import ablation_effects
from benchmap.config.settings import AblationsSettings
from benchmap.runner.job import job

with job(snakemake.log[0]):
    tables.write_all(ablation_effects(AblationsSettings.read(snakemake.input.settings)), snakemake.output)
