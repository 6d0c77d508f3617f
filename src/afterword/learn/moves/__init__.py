"""Choosing the move for incoming knowledge, and letting a person inspect and correct the result."""
