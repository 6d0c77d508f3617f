"""What to say at a session's start, a prompt, a command, a failure or a compaction."""
