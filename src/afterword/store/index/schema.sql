CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL);

-- One row for each file. The text is in other tables, so that a scan of this one is quick.
CREATE TABLE notes (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL UNIQUE,
    root TEXT NOT NULL,
    stamp TEXT NOT NULL,
    generation INTEGER NOT NULL,
    id TEXT NOT NULL,
    revision TEXT NOT NULL,
    place TEXT NOT NULL,
    project TEXT,
    status TEXT NOT NULL,
    type TEXT NOT NULL,
    title TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    updated TEXT NOT NULL,
    modified REAL NOT NULL,
    -- A team copy that a colleague built on: the revision of the vault note that it replaces in search.
    replaces TEXT NOT NULL,
    -- A vault note and its team copy count once: in look-ups the one not `shadowed`, in search the one not `outranked`.
    shadowed INTEGER NOT NULL DEFAULT 0,
    outranked INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX notes_by_id ON notes (id);
CREATE INDEX notes_by_generation ON notes (generation);
CREATE INDEX notes_by_place ON notes (place, status);
CREATE INDEX notes_by_project ON notes (project, place, status, updated, modified);

CREATE TABLE texts (
    key INTEGER PRIMARY KEY REFERENCES notes ON DELETE CASCADE,
    fields TEXT NOT NULL,
    body TEXT NOT NULL,
    history TEXT NOT NULL
);

-- Terms, separated by spaces. `passages` has a line for each passage.
CREATE TABLE words (
    key INTEGER PRIMARY KEY REFERENCES notes ON DELETE CASCADE,
    title TEXT NOT NULL,
    about TEXT NOT NULL,
    passages TEXT NOT NULL,
    history TEXT NOT NULL
);

-- What a note can be looked up by: guard, error, file, occasion, supersedes, name, link and field.
CREATE TABLE labels (
    kind TEXT NOT NULL,
    value NOT NULL,
    key INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    PRIMARY KEY (kind, value, key)
) WITHOUT ROWID;
CREATE INDEX labels_by_key ON labels (key);

-- A negative `number` is a question of a captured note, and no part of its text.
CREATE TABLE passages (
    key INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    number INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    digest TEXT NOT NULL,
    -- Lower turns are embedded first.
    turn INTEGER NOT NULL,
    -- The tick at which the passage got its vector, so that readers load only what is new to them.
    filled INTEGER,
    PRIMARY KEY (key, number)
) WITHOUT ROWID;
CREATE INDEX passages_by_digest ON passages (digest);
CREATE INDEX passages_by_filled ON passages (filled, turn, key DESC);

-- All from the model that `meta` names.
CREATE TABLE vectors (digest TEXT PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE problems (path BLOB PRIMARY KEY, why TEXT NOT NULL);
