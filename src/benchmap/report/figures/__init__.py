"""The figures, each drawn with its caption and exported as PDF and SVG."""
