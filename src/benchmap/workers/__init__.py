"""Worker processes, in which a task can hang or crash at no cost to the others."""
