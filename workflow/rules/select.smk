rule select_subsets:
    """Choose subsets and audit them, and find each learner's sweet spots."""
    input:
        scores=STUDY / "compare/scores.csv",
        sampled=STUDY / "evaluate/sampled.csv",
        trials=STUDY / "evaluate/trials.csv",
        real_index=STUDY / "datasets/index.csv",
        generated_index=STUDY / "generate/index.csv",
        baselines=STUDY / "evaluate/baselines.csv",
        real=STUDY / "complexity/measures.csv",
        generated=STUDY / "generate/measures.csv",
        sealed=SEALED,
        looks=MAIN.only_with("ledger", f"{MAIN.folder}/ledger/looks.csv"),
        ledger=RUN.settings("ledger"),
        settings=RUN.settings("select"),
    output:
        subsets=STUDY / "select/subsets.csv",
        sdsm=STUDY / "select/sdsm.csv",
        audit=STUDY / "select/audit.csv",
        holdout=STUDY / "select/holdout.csv",
        winners=STUDY / "select/winners.csv",
        representative=STUDY / "select/representative.csv",
        brunch=STUDY / "select/brunch.csv",
        sweet_spots=STUDY / "select/sweet_spots.csv",
        sweet_map=STUDY / "select/sweet_map.csv",
        random_subsets=STUDY / "select/random_subsets.csv",
    log:
        STUDY / "logs/select_subsets.log",
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/select_subsets.py"


rule select:
    input:
        expand(rules.select_subsets.output, study=""),
