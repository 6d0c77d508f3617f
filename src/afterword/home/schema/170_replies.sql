-- What came of each moment: whether it stopped the agent, and how many bytes the agent was told.
ALTER TABLE recalls ADD COLUMN decision TEXT NOT NULL DEFAULT '';
ALTER TABLE recalls ADD COLUMN size INTEGER NOT NULL DEFAULT 0;
UPDATE recalls SET decision = 'deny' WHERE reason = 'The command was stopped once.';
UPDATE recalls SET decision = 'ask' WHERE reason = 'The agent insisted, so the person was asked.';
