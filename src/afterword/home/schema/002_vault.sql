-- Every write to the vault, with the file's text before and after (NULL: no file).
-- An entry is `pending` from just before its file is written until just after.
CREATE TABLE journal (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    batch TEXT,
    actor TEXT NOT NULL,
    move TEXT NOT NULL,
    note TEXT,
    path TEXT,
    title TEXT NOT NULL,
    before TEXT,
    after TEXT,
    reason TEXT NOT NULL,
    undoes INTEGER,
    undone_by INTEGER,
    pending INTEGER NOT NULL
);
CREATE INDEX journal_note ON journal (note);
CREATE INDEX journal_batch ON journal (batch) WHERE batch IS NOT NULL;
CREATE INDEX journal_pending ON journal (pending) WHERE pending;

-- Each note as last seen, to tell a change made outside from our own. Paths are relative to the vault.
CREATE TABLE known_notes (
    id TEXT PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    stamp TEXT,
    revision TEXT NOT NULL,
    grants TEXT NOT NULL,
    confirmed_audience TEXT NOT NULL,
    turns TEXT NOT NULL
);

-- Notes that were deleted or forgotten, and the turns that must not bring them back. No content.
CREATE TABLE tombstones (note TEXT PRIMARY KEY, kind TEXT NOT NULL, time REAL NOT NULL);
CREATE TABLE buried_turns (
    session TEXT NOT NULL,
    turn INTEGER NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (session, turn, note)
);
