"""Learning from what keeps happening across sessions: incidents, their recurrences, and notes of those."""
