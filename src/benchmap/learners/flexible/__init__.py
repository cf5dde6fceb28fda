"""MARS and BRUTO: adaptive spline regressions that classify through flexible discriminant analysis."""
