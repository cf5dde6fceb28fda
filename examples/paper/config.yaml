# The full protocol for a paper, after TabArena's. It needs the network and `pip install 'benchmap[boosters]'`.
# It takes days on a laptop, so ask first:
#   benchmap plan examples/paper/config.yaml
#   benchmap run examples/paper/config.yaml --profile slurm
# For a first look, lower `tune`, `repeats` and `inner_folds`, and give the boosters `n_estimators: 200`.

datasets:
  pmlb: [ann_thyroid, coil2000, optdigits, page_blocks, pendigits, spambase, splice, wine_quality_white]

learners:
  - name: prototypes
    label: Prototypes
    estimator: prototypes.Prototypes
    search: {per_class: {log_int: [4, 64]}, width: {log: [0.3, 3]}, C: {log: [0.1, 1000]}}
    variants: &all [default, tuned, ensembled]
  - {name: lightgbm, variants: *all}
  - {name: xgboost, variants: *all}
  - {name: catboost, variants: *all}
  - random_forest
  - logistic
  - knn

evaluate:
  folds: 3
  repeats: 3
  inner_folds: 8
  tune: 25
  metric: neg_log_loss
  metrics: [accuracy, roc_auc, gmean, neg_calibration_error]
  timeout: 3600

compare:
  by: {binary: "classes == 2", imbalanced: "imbalance > 10"}

select:
  champion: prototypes
  size: 4

ablations:
  without-features: {learners: {prototypes: {params: {keep_features: false}}}}

sweeps:
  noise: {evaluate.label_noise: [0, 0.1, 0.2]}

report:
  labels: {lightgbm: LightGBM, xgboost: XGBoost, catboost: CatBoost, random_forest: Random forest,
           logistic: Logistic, knn: k-NN}
  why_datasets: >-
    We chose them because they are public, are of medium size, and cover two and many classes, both
    balanced and imbalanced. They are a convenience sample of the many that would qualify.
