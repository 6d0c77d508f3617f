-- `parts` lists the notes that were merged into a mirrored one, as JSON pairs of author and id.
-- `acts` says that it has a rule, a guard, a trigger or a check, and so waits for approval.
ALTER TABLE team_mirror ADD COLUMN parts TEXT NOT NULL DEFAULT '[]';
ALTER TABLE team_mirror ADD COLUMN acts INTEGER NOT NULL DEFAULT 0;
DELETE FROM marks WHERE name = 'team.cursor';

-- An answer may now also be 'declined', or 'stands' for a dispute. `digest` is of the text that was answered.
ALTER TABLE team_answers ADD COLUMN digest TEXT NOT NULL DEFAULT '';
UPDATE team_answers SET digest = coalesce((SELECT digest FROM team_mirror m WHERE m.key = team_answers.key), '');

-- The notes in the vault that are copies of the team's. `author` and `source` name the original.
CREATE TABLE team_copies (note TEXT PRIMARY KEY, author TEXT NOT NULL, source TEXT NOT NULL, digest TEXT NOT NULL);
INSERT OR IGNORE INTO team_copies
SELECT m.note, m.author, m.note, m.digest FROM team_answers a JOIN team_mirror m USING (key)
WHERE answer = 'approved' AND m.path = m.key || '.md' AND m.own = '[]';
