"""The ground floor: paths, settings, state.db, locks, projects, secrets and errors."""

from afterword.home.paths import Home

__all__ = ["Home"]
