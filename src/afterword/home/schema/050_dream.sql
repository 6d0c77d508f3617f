-- What dreaming has yet to look at, so that it can stop and go on. Ids and hashes only, no content.
CREATE TABLE dream_queue (
    stage TEXT NOT NULL,
    key TEXT NOT NULL,
    needs_model INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    UNIQUE (stage, key)
);

-- Each text that a note has been looked at with, and each flag that it was given. Neither is
-- acted on twice, which is what makes an undo or an answer in the inbox stick.
CREATE TABLE dream_seen (note TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (note, digest));

-- The last turn of each session that was reread.
CREATE TABLE dream_reads (session TEXT PRIMARY KEY, turn INTEGER NOT NULL);

-- The page written for each subject. One that a person deleted is not written again.
CREATE TABLE dream_pages (subject TEXT PRIMARY KEY, note TEXT NOT NULL);
