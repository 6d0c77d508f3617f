-- Every prompt looks at the marks, which are few among the log's rows.
CREATE INDEX recall_notes_marked ON recall_notes (recall) WHERE mark IS NOT NULL;
