"""A person's edit of a note: its fields, its checks, and what has to follow from it."""
