-- A note as it was before changes from outside that the person has yet to hear of, or before its file went.
-- One that comes back the same, as after a checkout away and back, is no news. It holds only hashes.
CREATE TABLE former_notes (
    note TEXT PRIMARY KEY,
    revision TEXT NOT NULL,
    grants TEXT NOT NULL,
    confirmed_audience TEXT NOT NULL
);
