-- How much an old session promises to teach, or NULL for a session that was captured as it happened.
-- Old sessions go to the model in this order, and share half of the daily cap.
ALTER TABLE captures ADD COLUMN promise REAL;
-- `setup` queued old sessions before the rules had seen them, and `distil` left them queued after.
UPDATE captures SET promise = 0
WHERE due = 0 AND (ruled = 0 OR session IN (SELECT key FROM sessions WHERE ended < date('now', '-1 day')));
