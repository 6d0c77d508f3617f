"""Keeps the `afterword` script of an older editable install working: it imports `afterword.cli.main`."""

import sys

from afterword.interfaces.cli import main

sys.modules[f"{__name__}.main"] = main
