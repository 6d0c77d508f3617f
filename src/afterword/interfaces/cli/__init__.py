"""The `afterword` command. `table.py` lists the commands, and only the one that runs is imported."""
