-- The text of a file that a person wrote, until the journal has one. Undoing its deletion needs it, and so
-- does finding its words in this home's sessions once another home has forgotten it.
CREATE TABLE found_notes (note TEXT PRIMARY KEY, revision TEXT NOT NULL, text TEXT NOT NULL);

-- Announcements with the same lead are told as one list.
ALTER TABLE notices ADD COLUMN lead TEXT NOT NULL DEFAULT '';
