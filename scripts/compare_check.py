from benchmap.compare.table.reader import read_table
from benchmap.config.settings import CompareSettings
from benchmap.runner.job import job

with job(snakemake.log[0]) as terminal:
    settings, notes = CompareSettings.read(snakemake.input.settings), []
    read_table(settings.scores, settings.folder, notes, settings.metric)
    terminal.say("\n    - ".join([f"  {settings.scores.path}", *(note.text for note in notes)]))
