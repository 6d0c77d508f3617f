"""`setup` and `uninstall`."""
