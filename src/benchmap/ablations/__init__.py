"""The study again with some keys changed, and what each change did."""
