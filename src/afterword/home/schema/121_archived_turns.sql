-- A fork starts with a copy of its parent's transcript. This says which session has each turn, by digests of
-- the host's id for it and of the session's key. Rows outlast their session, so that a fork cannot bring
-- back what was erased.
CREATE TABLE archived_turns (turn INTEGER PRIMARY KEY, session INTEGER NOT NULL);
