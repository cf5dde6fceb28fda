# Rerun a paper's table, and see which of its verdicts hold:
#   benchmap run examples/rerun/config.yaml
# The scores in made_up.csv are made up. Two of its datasets are not at hand, and one of its verdicts is wrong.

datasets:
  bundled: [automobile, dermatology, ecoli, glass, ionosphere, iris, movement_libras, tae, vehicle, vowel, wine, zoo]
learners: [svm_rbf, naive_bayes, majority]
evaluate: {folds: 5, repeats: 2}

reference:
  path: made_up.csv
  # The paper's names, and ours. Names that differ only in case are paired without this.
  names: {SVM: svm_rbf, NB: naive_bayes, ZeroR: majority, Libras: movement_libras}
