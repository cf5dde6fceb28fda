RECORDED = {
    "datasets": rules.datasets_collect.output,
    "complexity": rules.complexity_measure.output,
    "generate": rules.generate_fill.output,
    "evaluate": [*rules.evaluate_learners.output, *rules.evaluate_plan.output, *rules.evaluate_gather.output],
    "compare": [*rules.compare_gather.output, *rules.compare_pools.output, *rules.compare_rankings.output],
    "reference": [*rules.reference_read.output, *rules.reference_pair.output],
    "seal": rules.ledger_seal.output,
    "ledger": rules.ledger_looks.output,
    "select": rules.select_subsets.output,
    "online": rules.online_policies.output,
    "bounds": rules.bounds_gaps.output,
    "ordering": rules.ordering_machine.output,
    "ablations": rules.ablations_effects.output,
    "sweeps": rules.sweeps_curves.output,
    "report": rules.report_write.output,
}


rule reruns_manifest:
    """Record what went into the study and its ablations, and what came out."""
    input:
        made=[
            expand(files, study=place)
            for place, study in {"": MAIN, **MAIN.others}.items()
            for stage, files in RECORDED.items()
            if study.has(stage) and (place not in MAIN.steps or stage in ("datasets", "evaluate"))
        ],
        settings=RUN.settings("reruns"),
    output:
        f"{MAIN.folder}/manifest.json",
    log:
        f"{MAIN.folder}/logs/reruns_manifest.log",
    localrule: True
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/reruns_manifest.py"


rule reruns:
    input:
        rules.reruns_manifest.output,
