-- The id in the header of a file that goes by another, because an earlier file has that one.
ALTER TABLE known_notes ADD COLUMN copy_of TEXT;
CREATE INDEX known_copies ON known_notes (copy_of) WHERE copy_of IS NOT NULL;
