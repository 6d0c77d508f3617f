"""Tools for working on Afterword. They are not installed."""
