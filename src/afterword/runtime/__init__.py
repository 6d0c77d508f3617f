"""The three processes: a hook for each host event, one service, and at most one worker."""
