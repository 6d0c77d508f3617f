-- What the team server holds of this vault. A row is written before its note is sent, and `digest` once
-- the server has answered, so a note whose reply was lost can still be withdrawn.
-- An empty audience means withdrawn.
CREATE TABLE team_sent (note TEXT PRIMARY KEY, audience TEXT NOT NULL, digest TEXT NOT NULL);

-- The files in team/. `own` lists the ids of this person's notes within each, as JSON.
CREATE TABLE team_mirror (
    key TEXT PRIMARY KEY,
    note TEXT NOT NULL,
    audience TEXT NOT NULL,
    author TEXT NOT NULL,
    own TEXT NOT NULL,
    digest TEXT NOT NULL,
    disputed INTEGER NOT NULL,
    replaces TEXT NOT NULL,
    path TEXT NOT NULL,
    stamp TEXT
);
CREATE INDEX team_mirror_by_note ON team_mirror (note);

-- What the person has said of a teammate's note: 'approved' or 'forgotten'.
CREATE TABLE team_answers (key TEXT PRIMARY KEY, note TEXT NOT NULL, answer TEXT NOT NULL);
