"""Run jobs in worker processes, so that a crash or a hang fails only one job."""
