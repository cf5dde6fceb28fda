# Audit a paper's claim: that its learner wins on the datasets that it printed. The scores are made up.
#   benchmap run examples/results_table/claim.yaml

scores: {path: made_up.csv}
select:
  champion: Ours
  size: 6
  given: [set-02, set-03, set-05, set-06, set-08, set-11]
