# yaml-language-server: $schema=../../config.schema.json
#
# Does the conclusion survive other choices?
# benchmap run examples/ablations/config.yaml

datasets:
  bundled: [iris, wine, glass, ecoli, haberman, hepatitis, ionosphere, fertility]
learners:
  - naive_bayes
  - cart
  - knn
  - {name: svm_rbf, search: {C: [1, 10]}}
evaluate: {folds: 5, repeats: 1}
select: {champion: svm_rbf, size: 4}

ablations:
  one-neighbour: # Fits knn again, and nothing else.
    learners: {knn: {params: {n_neighbors: 1}}}
  lenient: # Fits nothing.
    compare: {alpha: 0.1}
