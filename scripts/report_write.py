from benchmap.config.settings import ReportSettings
from benchmap.report.facts.findings import Findings
from benchmap.report.stage import write_report
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal:
    inputs = dict(snakemake.input.items())
    settings = ReportSettings.read(inputs.pop("settings"))
    is_ablation = bool(snakemake.wildcards.study)
    text = write_report(Findings.read(**inputs), settings, is_ablation)
    if not is_ablation:
        terminal.say(f"\n{text.rstrip()}")
