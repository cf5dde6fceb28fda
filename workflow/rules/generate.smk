rule generate_fill:
    """Make datasets for the holes in that space."""
    input:
        listing=STUDY / "datasets/index.csv",
        measures=STUDY / "complexity/measures.csv",
        sealed=SEALED,
        settings=RUN.settings("generate"),
    output:
        listing=STUDY / "generate/index.csv",
        measures=STUDY / "generate/measures.csv",
        notes=STUDY / "generate/notes.csv",
        origins=STUDY / "generate/origins.csv",
        worlds=STUDY / "generate/worlds.csv",
        coverage=STUDY / "generate/coverage.csv",
        places=STUDY / "generate/map.csv",
        projection=STUDY / "generate/projection.csv",
    log:
        STUDY / "logs/generate_fill.log",
    conda:
        "../envs/benchmap.yaml"
    threads: 1024
    script:
        "../../scripts/generate_fill.py"


rule generate:
    input:
        expand(rules.generate_fill.output, study=""),
