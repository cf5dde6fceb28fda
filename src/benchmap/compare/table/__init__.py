"""Reading the results tables that users already have. Nothing here computes a statistic."""
