# Test and audit a results table, with no learner run:
#   benchmap run examples/results_table/config.yaml
# The scores in made_up.csv are made up. For a table of your own, add:
#   --config scores=/path/to/table.csv

scores: {path: made_up.csv}
select: {size: 6}
