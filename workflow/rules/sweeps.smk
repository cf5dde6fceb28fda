rule sweeps_curves:
    """Join the scores that each value of each sweep gave."""
    input:
        expand(STUDY / "evaluate/scores.csv", study=MAIN.steps),
        listing=f"{MAIN.folder}/datasets/index.csv",
        settings=RUN.settings("sweeps"),
    output:
        scores=f"{MAIN.folder}/sweeps/scores.csv",
        summary=f"{MAIN.folder}/sweeps/summary.csv",
    log:
        f"{MAIN.folder}/logs/sweeps_curves.log",
    localrule: True
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/sweeps_curves.py"


rule sweeps:
    input:
        rules.sweeps_curves.output if MAIN.steps else [],
