"""The record of every time that the champion was scored, and of the datasets that are sealed."""
