"""Worlds: distributions of labelled rows whose best possible error is known."""
