"""Numbers from the stages' tables, with no wording."""
