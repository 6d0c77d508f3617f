-- Moments of friction, at most one of a kind in each session. They are found in the archive, so this is a cache.
-- `project` is the session's project, or else its folder.
CREATE TABLE incidents (
    session TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    project TEXT NOT NULL,
    turn INTEGER NOT NULL,
    time TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    example TEXT NOT NULL,
    fix TEXT NOT NULL,
    fix_turn INTEGER,
    external INTEGER NOT NULL,
    PRIMARY KEY (session, kind, key)
);
CREATE INDEX incidents_by_kind ON incidents (project, kind, key, time);

-- One row for each kind of incident. `changed` says that its note has still to be brought up to date, and
-- `asked` in how many sessions it had happened when the model was last asked to word it.
CREATE TABLE recurrences (
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    sessions INTEGER NOT NULL,
    last TEXT NOT NULL,
    title TEXT NOT NULL,
    note TEXT,
    changed INTEGER NOT NULL DEFAULT 1,
    asked INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (project, kind, key)
);
CREATE INDEX recurrences_by_note ON recurrences (note) WHERE note IS NOT NULL;
CREATE INDEX recurrences_changed ON recurrences (changed) WHERE changed;
CREATE INDEX recurrences_to_word ON recurrences (sessions) WHERE sessions >= 2 AND sessions >= 2 * asked;

-- The last turn of each session that has been searched for incidents.
CREATE TABLE incident_scans (session TEXT PRIMARY KEY, turn INTEGER NOT NULL);
