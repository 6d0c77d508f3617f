"""The team server: accounts, sync, the nightly merge and remote MCP. It needs the `server` extra."""
