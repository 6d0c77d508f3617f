"""Turning sessions into notes, and keeping those notes true."""
