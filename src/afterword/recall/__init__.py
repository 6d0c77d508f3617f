"""Finding the right notes, and giving them to an agent at the right moment."""
