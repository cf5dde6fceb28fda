"""How far test error can exceed training error, for learners that a few training points determine."""
