"""Notes as Markdown files, and the one function that writes them."""
