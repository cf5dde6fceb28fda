# yaml-language-server: $schema=config.schema.json
#
# The default study. Edit it and run it again: only what changed is computed.
# Every key is described in docs/config.md. Paths start from this file's folder.

seed: 0
outdir: results

datasets:
  bundled: small # 29 real datasets that need no network; or a list, such as [iris, wine]
  # openml: {suites: [OpenML-CC18]} # on its own splits; also `datasets`, `tasks` and `exclude`
  # pmlb: [spambase, splice]
  # files:
  #   - {path: data/churn.csv, target: churned, drop: [id]}
  #   - {path: data/train.csv, test: data/test.csv}
  #   - data/*.arff
  # max_rows: 5000
  # where: "rows >= 500 and classes == 2"

# Datasets for regions of the complexity space that the real ones leave empty.
# They are tested apart from the real ones.
generate:
  datasets: 12
  axes: [N1, N2] # any two or three of the 22 measures, or `projection`

# `benchmap learners` lists the built-ins, and `- all` runs every one.
learners:
  - naive_bayes
  - logistic
  - lda
  - knn
  - cart
  - svm_linear
  - svm_rbf
  - {name: random_forest, params: {n_estimators: 50}} # half the usual trees, to save time
  # - lightgbm # with xgboost and catboost, after `pip install 'benchmap[boosters]'`
  # Your own: a class with fit and predict, here in my_model.py beside this file.
  # - name: mine
  #   estimator: my_model.MyClassifier
  #   params: {depth: 3}
  #   search: {C: {log: [0.01, 100]}, kind: [a, b]} # tuned inside each training fold
  #   variants: [default, tuned, ensembled]
  # - {name: stacking, members: [knn, c45, svm_rbf]}

# Results that you already have, alone or beside those of `learners`.
# scores: {path: table.csv, columns: {dataset: task, learner: framework, score: result}}

evaluate:
  # These sizes are for a first look. examples/paper has those for a paper.
  folds: 2
  repeats: 1
  inner_folds: 2
  tune: 5 # random trials for each learner, beside its default setting
  metric: accuracy # or balanced_accuracy, f1_macro, mcc, gmean, roc_auc, neg_log_loss and more
  # metrics: [gmean, roc_auc] # also scored, with no refit

# A published table that this study reruns, with its names for your learners and datasets.
# reference: {path: paper.csv, names: {1-NN: knn}}

# compare:
#   by: {binary: "classes == 2", imbalanced: "imbalance > 3"}
#   families: {defects: [cm1, pc1]} # related datasets, which count as one
#   anchor: random_forest # its Elo is 1000

select:
  size: 10
  # champion: mine # name it before you see the scores, or the audit charges for the choice
  # With a champion, config.ledger.csv records each variant that you try. Commit it in your own repository.
  # given: [iris, wine, glass] # audit a subset that you chose
  # holdout: 8 # datasets that are not fitted until `benchmap unseal`

# What is lost by not knowing the best learner in advance, and bounds on overfitting.
# online: {}
# bounds: {}

# The study again, with some keys changed. Cells that stay the same are not fitted again.
# ablations:
#   by-mcc: {evaluate: {metric: mcc}}
#   one-neighbour: {learners: {knn: {params: {n_neighbors: 1}}}}

# A curve for each learner, as one key goes through its values.
# sweeps:
#   noise: {evaluate.label_noise: [0, 0.1, 0.2]}

# The simplest made-up world in which a learner beats the others.
# ordering: {champion: knn, rivals: [cart, svm_linear]}
