# The workflow locks the results folder itself, with a lock that a killed run cannot leave behind.
nolock: true
rerun-incomplete: true
scheduler: greedy
logger: benchmap
# Checksums are remembered for each working directory, so they would hide a run made from another one.
max-checksum-file-size: 0
