# A classifier of your own against baselines:
#   benchmap run examples/own_classifier/config.yaml

datasets:
  bundled:
    [appendicitis, breast_cancer, cleveland, dermatology, glass, haberman,
     hepatitis, ionosphere, iris, newthyroid, saheart, wine]

learners:
  - name: shrunk_centroid
    estimator: shrunk_centroid.ShrunkCentroid
    search: {shrinkage: [0, 0.1, 0.3]}
  - majority
  - knn
  - cart

select:
  champion: shrunk_centroid
  size: 6
