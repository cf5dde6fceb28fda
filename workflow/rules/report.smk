rule report_write:
    """Say what the study found: as text, as a page and as parts of a paper."""
    input:
        real=STUDY / "datasets/index.csv",
        generated=STUDY / "generate/index.csv",
        notes=STUDY / "datasets/notes.csv",
        missing=STUDY / "datasets/missing.csv",
        measure_notes=STUDY / "complexity/notes.csv",
        coverage=STUDY / "generate/coverage.csv",
        worlds=STUDY / "generate/worlds.csv",
        places=STUDY / "generate/map.csv",
        real_measures=STUDY / "complexity/measures.csv",
        generated_measures=STUDY / "generate/measures.csv",
        learners=STUDY / "evaluate/learners.csv",
        baselines=STUDY / "evaluate/baselines.csv",
        failures=STUDY / "evaluate/failures.csv",
        tuning=STUDY / "evaluate/tuning.csv",
        models=STUDY / "evaluate/models.csv",
        timings=STUDY / "evaluate/timings.csv",
        scores=STUDY / "compare/scores.csv",
        table_notes=STUDY / "compare/notes.csv",
        occam=STUDY / "compare/occam.csv",
        compared=rules.compare_pools.output,
        ranked=rules.compare_rankings.output,
        selected=rules.select_subsets.output,
        paired=MAIN.only_with("reference", rules.reference_pair.output),
        reference_notes=MAIN.only_with("reference", rules.reference_read.output.notes),
        regret=MAIN.only_with("online", STUDY / "online/regret.csv"),
        curves=MAIN.only_with("online", STUDY / "online/curves.csv"),
        bounds=MAIN.only_with("bounds", STUDY / "bounds/bounds.csv"),
        ordered=MAIN.only_with("ordering", rules.ordering_machine.output),
        ablated=MAIN.only_with("ablations", rules.ablations_effects.output),
        swept=MAIN.only_with("sweeps", rules.sweeps_curves.output),
        settings=RUN.settings("report"),
    output:
        summary=STUDY / "report/summary.txt",
        page=STUDY / "report/index.html",
        paper=STUDY / "report/paper/main.tex",
    log:
        STUDY / "logs/report_write.log",
    localrule: True
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/report_write.py"


rule report:
    input:
        expand(rules.report_write.output, study=["", *MAIN.ablations]),
