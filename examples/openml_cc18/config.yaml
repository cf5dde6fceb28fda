# yaml-language-server: $schema=../../config.schema.json
#
# OpenML-CC18: 72 tasks, each on its own 10 folds. The first run needs the network, and takes hours.
# benchmap run examples/openml_cc18/config.yaml
#
# benchmap's OpenML support is tested against recorded replies, so this study has not been run whole.

datasets:
  openml: {suites: [99]}
  max_rows: 5000 # Leave it out for scores that compare with published ones.
learners: [logistic, knn, c45, random_forest, gradient_boosting]
select: {champion: gradient_boosting}
