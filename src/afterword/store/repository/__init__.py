"""A repository's own notes, in `.agents/memory/`: finding them, trusting them and adding to them."""
