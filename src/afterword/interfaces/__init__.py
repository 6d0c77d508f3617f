"""The thin ways in: the command line, the web app and its map, MCP, the memory tool and the demo."""
