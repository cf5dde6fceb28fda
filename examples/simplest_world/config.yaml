# yaml-language-server: $schema=../../config.schema.json
#
# The simplest made-up world in which BRUTO beats eight rivals. It needs no datasets.
# benchmap run examples/simplest_world/config.yaml

learners: [bruto, mars, knn, c45, svm_linear, svm_rbf, svm_poly2, svm_poly5, svm_poly10]
ordering: {champion: bruto}
