SHAREABLE = {
    "datasets": rules.datasets_collect.output,
    "complexity": rules.complexity_measure.output,
    "generate": rules.generate_fill.output,
    "bounds": rules.bounds_gaps.output,
    "ordering": rules.ordering_machine.output,
}

# Snakemake prefers a rule without wildcards, so these take the place of the stages' own.
# Each stage has its own rule, because `bounds` and `ordering` wait for the ablations' datasets.
for number, (place, stage) in enumerate(MAIN.shared_stages(), start=1):

    rule:
        name:
            f"ablations_share_{number}"
        input:
            tables=expand(SHAREABLE[stage], study=""),
            settings=RUN.settings(stage, place=place),
        output:
            expand(SHAREABLE[stage], study=place),
        log:
            expand(STUDY / "logs/ablations_share-{stage}.log", study=place, stage=stage),
        localrule: True
        conda:
            "../envs/benchmap.yaml"
        script:
            "../../scripts/ablations_share.py"


rule ablations_effects:
    """Say what each change did to the ranks and the conclusions."""
    input:
        expand([*rules.compare_pools.output, *rules.select_subsets.output], study=["", *MAIN.ablations]),
        expand([STUDY / "compare/scores.csv", STUDY / "evaluate/failures.csv"], study=["", *MAIN.ablations]),
        settings=RUN.settings("ablations"),
    output:
        summary=f"{MAIN.folder}/ablations/summary.csv",
        ranks=f"{MAIN.folder}/ablations/ranks.csv",
        verdicts=f"{MAIN.folder}/ablations/verdicts.csv",
        components=f"{MAIN.folder}/ablations/components.csv",
    log:
        f"{MAIN.folder}/logs/ablations_effects.log",
    localrule: True
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/ablations_effects.py"


rule ablations:
    input:
        rules.ablations_effects.output if MAIN.ablations else [],
