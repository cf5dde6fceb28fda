"""The document as files for a LaTeX paper."""
