"""The team server on PostgreSQL: `python -m benchmarks.team`."""
