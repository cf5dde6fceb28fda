# See docs/cluster.md. A flag on the command line replaces the whole of the key with its name.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
slurm-init-seconds-before-status-checks: 15
# Otherwise a shell expands any $ in a path or a setting before the job starts.
slurm-pass-command-as-script: true
retries: 2

set-scatter: {complexity: 8, evaluate: 50, bounds: 8}

# The rules that take every core of a laptop. Where there are shards, the last two only join them.
max-threads: 16
set-threads:
  complexity_shard: 2
  evaluate_shard: 2
  bounds_shard: 2
  generate_fill: 16
  ordering_machine: 16
  complexity_measure: 1
  bounds_gaps: 1

# Each attempt gets twice the memory and twice the minutes of the one before.
default-resources: &short
  mem_mb: 2000 * (threads + 1) * 2 ** (attempt - 1)
  runtime: 60 * 2 ** (attempt - 1)
  retries_left: 3 - attempt

# Every rule is here, so that `--default-resources` is free for an account and a partition.
set-resources:
  complexity_shard: &long
    <<: *short
    runtime: 240 * 2 ** (attempt - 1)
  evaluate_shard: *long
  bounds_shard: *long
  generate_fill: &wide
    <<: *long
    mem_mb: 1000 * (threads + 1) * 2 ** (attempt - 1)
  ordering_machine: *wide
  complexity_measure: *short
  evaluate_plan: *short
  evaluate_gather: *short
  bounds_gaps: *short
  compare_gather: *short
  compare_pools: *short
  compare_rankings: *short
  select_subsets: *short
  online_policies: *short
