rule datasets_collect:
    """Read, clean and store the real datasets."""
    input:
        settings=RUN.settings("datasets"),
    output:
        listing=STUDY / "datasets/index.csv",
        notes=STUDY / "datasets/notes.csv",
        missing=STUDY / "datasets/missing.csv",
    log:
        STUDY / "logs/datasets_collect.log",
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/datasets_collect.py"


rule datasets:
    input:
        expand(rules.datasets_collect.output, study=""),
