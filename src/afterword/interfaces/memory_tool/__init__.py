"""A back end for Anthropic's memory tool that keeps its files in the vault, where recall finds them."""
