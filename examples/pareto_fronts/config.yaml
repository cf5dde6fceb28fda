# Holes filled by the Pareto-front method: NSGA-II relabels fixed clouds of points toward each extreme of N1 and N2.
#   benchmap run examples/pareto_fronts/config.yaml
# The coverage before and after is in results/generate/coverage.csv, beside this file.

datasets:
  bundled: small

generate:
  strategy: pareto
  datasets: 100
  axes: [N1, N2]

learners: [naive_bayes, logistic, knn, cart]
