"""Answering a question from many notes and sessions."""
