-- One row for each model call, written before the call is made. `day` is the local date.
CREATE TABLE model_calls (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    day TEXT NOT NULL,
    purpose TEXT NOT NULL,
    backend TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL
);
CREATE INDEX model_calls_by_day ON model_calls (day);

-- The catalogue of archive/. `size` is how much of the session's file is known to be whole, and
-- `cursor` is where reading the host's transcript stopped.
CREATE TABLE sessions (
    key TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    cwd TEXT NOT NULL,
    project TEXT,
    title TEXT NOT NULL,
    started TEXT NOT NULL,
    ended TEXT NOT NULL,
    turns INTEGER NOT NULL,
    headless INTEGER NOT NULL,
    transcript TEXT NOT NULL,
    archived_at REAL NOT NULL,
    size INTEGER NOT NULL,
    cursor TEXT
);
CREATE INDEX sessions_by_end ON sessions (ended);

-- Sessions that were erased, by a hash of their key. Turns up to `turns` are never archived again;
-- NULL means none ever is.
CREATE TABLE erased_sessions (hash TEXT PRIMARY KEY, turns INTEGER);

-- How far capture has come in each session. `ruled` and `distilled` are the last turns that the rules and
-- the model have seen. `due` is when the model is to be asked, or NULL. `lessons` holds what is left of its
-- reply while that is being applied.
CREATE TABLE captures (
    session TEXT PRIMARY KEY,
    ruled INTEGER NOT NULL DEFAULT 0,
    distilled INTEGER NOT NULL DEFAULT 0,
    due REAL,
    failures INTEGER NOT NULL DEFAULT 0,
    lessons TEXT
);
CREATE INDEX captures_by_due ON captures (due) WHERE due IS NOT NULL;
