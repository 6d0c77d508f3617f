"""`python -m afterword`."""

from afterword.interfaces.cli.main import main

main()
