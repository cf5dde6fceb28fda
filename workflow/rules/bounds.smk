scattergather:
    bounds=1,


rule bounds_shard:
    """Bound the gaps on one share of the real datasets."""
    input:
        listing=STUDY / "datasets/index.csv",
        sealed=SEALED,
        checked=CHECKED_DATA,
        sources=STUDY / "evaluate/sources.json",
        retry=RUN.settings("retry"),
        settings=RUN.settings("bounds"),
    output:
        bounds=temp(STUDY / "bounds/bounds-{scatteritem}.parquet"),
    log:
        STUDY / "logs/bounds_shard-{scatteritem}.log",
    conda:
        "../envs/benchmap.yaml"
    threads: 1024
    script:
        "../../scripts/bounds_shard.py"


rule bounds_gaps:
    """Set each measured gap beside its bounds, or join the shards that did."""
    input:
        shards=if_several(gather.bounds(rules.bounds_shard.output.bounds, allow_missing=True)),
        listing=STUDY / "datasets/index.csv",
        sealed=SEALED,
        checked=CHECKED_DATA,
        sources=STUDY / "evaluate/sources.json",
        retry=RUN.settings("retry"),
        settings=RUN.settings("bounds"),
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
        expand(rules.bounds_gaps.output, study="") if MAIN.has("bounds") else [],
