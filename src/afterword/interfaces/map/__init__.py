"""The map of the notes: where each one sits, and what the regions are called."""
