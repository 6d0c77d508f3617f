-- How each check of a note has fared. `line` is a hash of the check, so an edited one starts afresh.
CREATE TABLE check_records (
    note TEXT NOT NULL,
    line TEXT NOT NULL,
    -- When its record began, or was last cleared. Earlier marks in the recall log do not count.
    since REAL NOT NULL,
    -- The trial: how many sessions the archive had, how many were read, and how many it would have stopped.
    archived INTEGER NOT NULL,
    sessions INTEGER NOT NULL,
    rightly INTEGER NOT NULL,
    wrongly INTEGER NOT NULL,
    passed INTEGER NOT NULL,
    -- Sessions running in which the agent went ahead all the same.
    overrides INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (note, line)
) WITHOUT ROWID;
