rule reference_read:
    """Read the published table, so that a fault in it stops the run at its start."""
    input:
        settings=RUN.settings("reference"),
    output:
        published=f"{MAIN.folder}/reference/published.csv",
        notes=f"{MAIN.folder}/reference/notes.csv",
    log:
        f"{MAIN.folder}/logs/reference_read.log",
    priority: 1
    localrule: True
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/reference_read.py"


rule reference_pair:
    """Set its scores and verdicts beside the study's."""
    input:
        published=rules.reference_read.output.published,
        scores=f"{MAIN.folder}/compare/scores.csv",
        listing=f"{MAIN.folder}/datasets/index.csv",
        missing=f"{MAIN.folder}/datasets/missing.csv",
        settings=RUN.settings("reference"),
    output:
        scores=f"{MAIN.folder}/reference/scores.csv",
        verdicts=f"{MAIN.folder}/reference/verdicts.csv",
        omnibus=f"{MAIN.folder}/reference/omnibus.csv",
        unpaired=f"{MAIN.folder}/reference/unpaired.csv",
    log:
        f"{MAIN.folder}/logs/reference_pair.log",
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/reference_pair.py"


rule reference:
    input:
        rules.reference_pair.output if MAIN.has("reference") else [],
