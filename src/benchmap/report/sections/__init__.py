"""The report's wording: each module turns facts into blocks of the document."""
