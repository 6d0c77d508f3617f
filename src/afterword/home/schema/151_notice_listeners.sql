-- A digest of the session that was told, until its transcript shows whether a person was there.
ALTER TABLE notices ADD COLUMN told_to TEXT;
