-- What the first incident was about. A new request is compared with those of the latest rows.
ALTER TABLE recurrences ADD COLUMN subject TEXT NOT NULL DEFAULT '';
CREATE INDEX recurrences_by_time ON recurrences (project, kind, sessions > 1, last);
