"""The keyword index and the passage vectors. All of it can be rebuilt from the notes."""
