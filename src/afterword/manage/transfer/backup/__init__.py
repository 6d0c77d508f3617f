"""Afterword's own export: one zip file that restores a home on another machine."""
