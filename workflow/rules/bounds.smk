rule bounds_gaps:
    """Set each measured gap beside its bounds."""
    input:
        listing=STUDY / "datasets/index.csv",
        sources=STUDY / "evaluate/sources.json",
        settings=STUDY / "settings/bounds.json",
    output:
        bounds=STUDY / "bounds/bounds.csv",
    log:
        STUDY / "logs/bounds_gaps.log",
    conda:
        "../envs/benchmap.yaml"
    threads: 1024
    script:
        "../../scripts/bounds_gaps.py"


rule bounds:
    input:
        expand(rules.bounds_gaps.output, study="") if RUN.has("bounds") else [],
