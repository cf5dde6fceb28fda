# A PyTorch model against baselines, all with the same budget. It needs `pip install torch`.
#   benchmap run examples/pytorch/config.yaml

datasets:
  bundled: [breast_cancer, dermatology, german, glass, ionosphere, saheart, vehicle, wine]

learners:
  - name: network
    estimator: small_network.SmallNetwork
    dtype: float32
    validation: true # `fit` gets each inner fold as X_val and y_val
    search: {width: {log_int: [16, 256]}, rate: {log: [0.001, 0.03]}, dropout: {uniform: [0, 0.5]}}
  - logistic
  - svm_rbf

evaluate: {folds: 3, repeats: 1, tune: 5}
select: {champion: network, size: 4}
