rule compare_check:
    """Read the user's table, so that a fault in it stops the run at its start."""
    input:
        settings=RUN.settings("compare"),
    output:
        touch(STUDY / "compare/.checked"),
    log:
        STUDY / "logs/compare_check.log",
    priority: 1
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/compare_check.py"


rule compare_gather:
    """Set the scores that were run beside those of the user's table, and test Occam's razor on the former."""
    input:
        checked=MAIN.only_with("table", rules.compare_check.output),
        scores=STUDY / "evaluate/scores.csv",
        models=STUDY / "evaluate/models.csv",
        trials=STUDY / "evaluate/trials.csv",
        failures=STUDY / "evaluate/failures.csv",
        listing=STUDY / "datasets/index.csv",
        missing=STUDY / "datasets/missing.csv",
        sources=STUDY / "evaluate/sources.json",
        ledger=RUN.settings("ledger"),
        baselines=STUDY / "evaluate/baselines.csv",
        settings=RUN.settings("compare"),
    output:
        scores=STUDY / "compare/scores.csv",
        notes=STUDY / "compare/notes.csv",
        occam=STUDY / "compare/occam.csv",
    log:
        STUDY / "logs/compare_gather.log",
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/compare_gather.py"


# The conditions of `compare.by` wait for the complexity measures only if they name one.
DESCRIBED = {
    "real": STUDY / "datasets/index.csv",
    "generated": MAIN.only_with("generated", STUDY / "generate/index.csv"),
    "real_measures": MAIN.only_with("measured", STUDY / "complexity/measures.csv"),
    "generated_measures": MAIN.only_with("measured", STUDY / "generate/measures.csv"),
}


rule compare_pools:
    """Rank and test the learners within each pool."""
    input:
        **DESCRIBED,
        scores=STUDY / "compare/scores.csv",
        baselines=STUDY / "evaluate/baselines.csv",
        settings=RUN.settings("compare"),
    output:
        ranks=STUDY / "compare/ranks.csv",
        leaderboard=STUDY / "compare/leaderboard.csv",
        omnibus=STUDY / "compare/omnibus.csv",
        pairwise=STUDY / "compare/pairwise.csv",
        effects=STUDY / "compare/effects.csv",
        bayes=STUDY / "compare/bayes.csv",
        groups=STUDY / "compare/groups.csv",
        limits=STUDY / "compare/limits.csv",
        sensitivity=STUDY / "compare/sensitivity.csv",
        means=STUDY / "compare/means.csv",
        by_dataset=STUDY / "compare/by_dataset.csv",
    log:
        STUDY / "logs/compare_pools.log",
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/compare_pools.py"


rule compare_rankings:
    """Rank the learners at each budget of trials, and under each metric."""
    input:
        **DESCRIBED,
        scores=STUDY / "compare/scores.csv",
        trials=STUDY / "evaluate/trials.csv",
        metrics=STUDY / "evaluate/metrics.csv",
        baselines=STUDY / "evaluate/baselines.csv",
        settings=RUN.settings("compare"),
    output:
        budget=STUDY / "compare/budget.csv",
        metrics=STUDY / "compare/metrics.csv",
    log:
        STUDY / "logs/compare_rankings.log",
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/compare_rankings.py"


rule compare:
    input:
        expand(rules.compare_gather.output, study=""),
        expand(rules.compare_pools.output, study=""),
        expand(rules.compare_rankings.output, study=""),
