rule ordering_machine:
    """Find the simplest world in which the champion wins."""
    input:
        checked=CHECKED_DATA,
        sources=STUDY / "evaluate/sources.json",
        settings=RUN.settings("ordering"),
    output:
        result=STUDY / "ordering/result.csv",
        world=STUDY / "ordering/world.csv",
        errors=STUDY / "ordering/errors.csv",
        dataset=STUDY / "ordering/dataset.parquet",
    log:
        STUDY / "logs/ordering_machine.log",
    conda:
        "../envs/benchmap.yaml"
    threads: 1024
    script:
        "../../scripts/ordering_machine.py"


rule ordering:
    input:
        expand(rules.ordering_machine.output, study="") if MAIN.has("ordering") else [],
