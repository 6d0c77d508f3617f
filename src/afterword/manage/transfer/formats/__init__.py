"""Readers of other tools' exports. Each yields `Chat`s and `Page`s, and stores nothing."""
