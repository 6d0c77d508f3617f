"""The MCP server: the same vault, moves and filters, for assistants that run no hooks."""
