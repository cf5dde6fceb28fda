SHAREABLE = {
    "datasets": rules.datasets_collect.output,
    "complexity": rules.complexity_measure.output,
    "generate": rules.generate_fill.output,
    "bounds": rules.bounds_gaps.output,
    "ordering": rules.ordering_machine.output,
}

# Snakemake prefers a rule without wildcards, so these take the place of the stages' own.
for number, (place, stages) in enumerate(MAIN.shared_stages().items(), start=1):

    rule:
        name:
            f"ablations_share_{number}"
        input:
            tables=[expand(SHAREABLE[stage], study="") for stage in stages],
            settings=RUN.settings(*stages, place=place),
        output:
            [expand(SHAREABLE[stage], study=place) for stage in stages],
        log:
            expand(STUDY / "logs/ablations_share.log", study=place),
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
