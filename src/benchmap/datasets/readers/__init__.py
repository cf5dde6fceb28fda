"""Readers turn the bytes of a file into a raw table. None uses the network."""
