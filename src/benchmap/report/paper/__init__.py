"""The experiments section as LaTeX: tables, figures, macros, methods and references."""
