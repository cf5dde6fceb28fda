rule online_policies:
    """Choose among the learners as the datasets arrive."""
    input:
        scores=STUDY / "compare/scores.csv",
        baselines=STUDY / "evaluate/baselines.csv",
        places=STUDY / "generate/map.csv",
        settings=RUN.settings("online"),
    output:
        regret=STUDY / "online/regret.csv",
        curves=STUDY / "online/curves.csv",
    log:
        STUDY / "logs/online_policies.log",
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/online_policies.py"


rule online:
    input:
        expand(rules.online_policies.output, study="") if MAIN.has("online") else [],
