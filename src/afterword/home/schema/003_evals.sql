-- Frozen questions. One with no note is a prompt that should get none.
CREATE TABLE eval_questions (prompt TEXT NOT NULL, note TEXT NOT NULL, author TEXT NOT NULL, PRIMARY KEY (prompt, note));

-- The figures of each run as JSON, with no text.
CREATE TABLE eval_runs (time REAL NOT NULL, summary TEXT NOT NULL);
