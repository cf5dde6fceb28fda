from benchmap.config.settings import ReportSettings
from benchmap.job import job
from benchmap.report.findings import Findings
from benchmap.report.stage import write_report

with job(snakemake.log[0]) as terminal:
    inputs = dict(snakemake.input.items())
    settings = ReportSettings.read(inputs.pop("settings"))
    text = write_report(Findings.read(**inputs), settings)
    if not snakemake.wildcards.study:
        terminal.say(f"\n{text.rstrip()}")
