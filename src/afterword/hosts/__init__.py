"""What differs between the agents that Afterword serves. Each is one `Host`, listed in `registry`."""
