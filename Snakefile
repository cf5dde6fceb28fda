from pathlib import Path

from benchmap.runner.start import if_several, start, write_settings

RUN = start(workflow, config)
MAIN = RUN.study

# Rules carry the study's place within the results folder as a wildcard. The main study's is empty.
STUDY = Path(f"{MAIN.folder}{{study}}")

# A leak in the data of any study stops the run before any fit. A change to those data alone refits nothing.
CHECKED_DATA = [ancient(f"{MAIN.folder}{place}/datasets/notes.csv") for place in ["", *MAIN.ablations]]


wildcard_constraints:
    study=r"([/](ablations|sweeps)[/][A-Za-z0-9_-]+)?",


# On a cluster these stay on the login node: they talk to the user, and only there is the network sure.
localrules:
    datasets_collect,
    evaluate_learners,
    compare_check,


include: "workflow/rules/datasets.smk"
include: "workflow/rules/ledger.smk"
include: "workflow/rules/complexity.smk"
include: "workflow/rules/generate.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/compare.smk"
include: "workflow/rules/reference.smk"
include: "workflow/rules/select.smk"
include: "workflow/rules/online.smk"
include: "workflow/rules/bounds.smk"
include: "workflow/rules/ordering.smk"
include: "workflow/rules/ablations.smk"
include: "workflow/rules/sweeps.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/reruns.smk"


rule all:
    default_target: True
    input:
        rules.datasets.input,
        rules.complexity.input,
        rules.generate.input,
        rules.evaluate.input,
        rules.compare.input,
        rules.reference.input,
        rules.ledger.input,
        rules.select.input,
        rules.online.input,
        rules.bounds.input,
        rules.ordering.input,
        rules.ablations.input,
        rules.sweeps.input,
        rules.report.input,
        rules.reruns.input,


write_settings(workflow, RUN)
