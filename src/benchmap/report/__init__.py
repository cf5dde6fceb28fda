"""The report: facts become one document, which is rendered as text, HTML and LaTeX."""
