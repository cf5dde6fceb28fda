"""From the bytes of a file to a raw table. Nothing here uses the network."""
