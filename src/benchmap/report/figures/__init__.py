"""The figures, drawn once for both the paper and the page."""
