scattergather:
    complexity=1,


rule complexity_shard:
    """Measure one share of the real datasets."""
    input:
        listing=STUDY / "datasets/index.csv",
        settings=RUN.settings("complexity"),
    output:
        measures=temp(STUDY / "complexity/measures-{scatteritem}.parquet"),
        notes=temp(STUDY / "complexity/notes-{scatteritem}.parquet"),
    log:
        STUDY / "logs/complexity_shard-{scatteritem}.log",
    conda:
        "../envs/benchmap.yaml"
    threads: 1024
    script:
        "../../scripts/complexity_shard.py"


rule complexity_measure:
    """Place the real datasets in the complexity space, or join the shards that did."""
    input:
        measures=if_several(gather.complexity(rules.complexity_shard.output.measures, allow_missing=True)),
        notes=if_several(gather.complexity(rules.complexity_shard.output.notes, allow_missing=True)),
        listing=STUDY / "datasets/index.csv",
        settings=RUN.settings("complexity"),
    output:
        measures=STUDY / "complexity/measures.csv",
        notes=STUDY / "complexity/notes.csv",
        correlations=STUDY / "complexity/correlations.csv",
    log:
        STUDY / "logs/complexity_measure.log",
    conda:
        "../envs/benchmap.yaml"
    threads: 1024
    script:
        "../../scripts/complexity_measure.py"


rule complexity:
    input:
        expand(rules.complexity_measure.output, study=""),
