-- Each version of an imported item, so that none is imported twice. Ids and hashes only, no content.
CREATE TABLE imported_notes (source TEXT NOT NULL, digest TEXT NOT NULL, note TEXT, PRIMARY KEY (source, digest));
