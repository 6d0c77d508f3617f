-- What one agent's context already holds. Keys are ids and hashes: no text from a session is kept here.
CREATE TABLE session_state (
    session TEXT NOT NULL,
    subagent TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    time REAL NOT NULL,
    PRIMARY KEY (session, subagent, key)
) WITHOUT ROWID;

-- The recall log: what was injected at each moment and why, or why nothing was.
CREATE TABLE recalls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    session TEXT NOT NULL,
    project TEXT,
    moment TEXT NOT NULL,
    query TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX recalls_by_session ON recalls (session, id);

CREATE TABLE recall_notes (
    recall INTEGER NOT NULL,
    position INTEGER NOT NULL,
    note TEXT NOT NULL,
    title TEXT NOT NULL,
    path TEXT NOT NULL,
    score REAL,
    injected INTEGER NOT NULL,
    reason TEXT NOT NULL,
    mark TEXT CHECK (mark IN ('helpful', 'wrong')),
    PRIMARY KEY (recall, position)
) WITHOUT ROWID;
CREATE INDEX recall_notes_by_note ON recall_notes (note);

CREATE TRIGGER recall_notes_follow AFTER DELETE ON recalls
BEGIN
    DELETE FROM recall_notes WHERE recall = old.id;
END;

-- The scratch pads. `pad` is a project's name, or the folder where there is no repository.
CREATE TABLE scratch (id INTEGER PRIMARY KEY, pad TEXT NOT NULL, time REAL NOT NULL, text TEXT NOT NULL);
