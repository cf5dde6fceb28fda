rule report_summary:
    """Say what the study found."""
    input:
        real=STUDY / "datasets/index.csv",
        generated=STUDY / "generate/index.csv",
        notes=STUDY / "datasets/notes.csv",
        measure_notes=STUDY / "complexity/notes.csv",
        coverage=STUDY / "generate/coverage.csv",
        learners=STUDY / "evaluate/learners.csv",
        failures=STUDY / "evaluate/failures.csv",
        tuning=STUDY / "evaluate/tuning.csv",
        timings=STUDY / "evaluate/timings.csv",
        scores=STUDY / "compare/scores.csv",
        table_notes=STUDY / "compare/notes.csv",
        occam=STUDY / "compare/occam.csv",
        compared=rules.compare_pools.output,
        selected=rules.select_subsets.output,
        regret=STUDY / "online/regret.csv" if RUN.has("online") else [],
        bounds=STUDY / "bounds/bounds.csv" if RUN.has("bounds") else [],
        ordered=rules.ordering_machine.output if RUN.has("ordering") else [],
        settings=STUDY / "settings/report.json",
    output:
        summary=STUDY / "report/summary.txt",
    log:
        STUDY / "logs/report_summary.log",
    localrule: True
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/report_summary.py"


rule report:
    input:
        expand(rules.report_summary.output, study=""),
