scattergather:
    evaluate=1,


rule evaluate_learners:
    """Build each learner once, so that a fault in one stops the run at its start."""
    input:
        settings=RUN.settings("evaluate"),
    output:
        learners=STUDY / "evaluate/learners.csv",
        sources=STUDY / "evaluate/sources.json",
    log:
        STUDY / "logs/evaluate_learners.log",
    priority: 1
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/evaluate_learners.py"


rule evaluate_plan:
    """Fix the folds that all learners share."""
    input:
        real=STUDY / "datasets/index.csv",
        generated=MAIN.only_with("generated", STUDY / "generate/index.csv"),
        sealed=SEALED,
        settings=RUN.settings("folds"),
    output:
        folds=STUDY / "evaluate/folds.parquet",
        baselines=STUDY / "evaluate/baselines.csv",
    log:
        STUDY / "logs/evaluate_plan.log",
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/evaluate_plan.py"


rule evaluate_shard:
    """Fit and score one share of the cells, on all the cores there are."""
    input:
        real=STUDY / "datasets/index.csv",
        generated=MAIN.only_with("generated", STUDY / "generate/index.csv"),
        folds=STUDY / "evaluate/folds.parquet",
        sources=STUDY / "evaluate/sources.json",
        sealed=SEALED,
        checked=CHECKED_DATA,
        filled_cache=MAIN.main_first("evaluate/scores.csv"),
        retry=RUN.settings("retry"),
        settings=RUN.settings("evaluate"),
    output:
        cells=temp(STUDY / "evaluate/shard-{scatteritem}.parquet"),
        spool=temp(STUDY / "evaluate/shard-{scatteritem}.spool"),
    log:
        STUDY / "logs/evaluate_shard-{scatteritem}.log",
    conda:
        "../envs/benchmap.yaml"
    threads: 1024
    script:
        "../../scripts/evaluate_shard.py"


rule evaluate_gather:
    """Join the shards into the stage's tables, and enter the champion's scores in the ledger."""
    input:
        shards=gather.evaluate(str(STUDY / "evaluate/shard-{scatteritem}.parquet"), allow_missing=True),
        spools=gather.evaluate(str(STUDY / "evaluate/shard-{scatteritem}.spool"), allow_missing=True),
        recorded_in=ancient(RUN.settings("ledger")),
    output:
        scores=STUDY / "evaluate/scores.csv",
        sampled=STUDY / "evaluate/sampled.csv",
        failures=STUDY / "evaluate/failures.csv",
        tuning=STUDY / "evaluate/tuning.csv",
        timings=STUDY / "evaluate/timings.csv",
        models=STUDY / "evaluate/models.csv",
        trials=STUDY / "evaluate/trials.csv",
        metrics=STUDY / "evaluate/metrics.csv",
        predictions=STUDY / "evaluate/predictions.parquet",
    log:
        STUDY / "logs/evaluate_gather.log",
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/evaluate_gather.py"


rule evaluate:
    input:
        expand(rules.evaluate_learners.output, study=""),
        expand(rules.evaluate_plan.output, study=""),
        expand(rules.evaluate_gather.output, study=""),
