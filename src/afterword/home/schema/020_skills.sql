-- What a person said about a skill. Each answer holds for one digest, so any change asks again.
CREATE TABLE skill_reviews (name TEXT PRIMARY KEY, approved TEXT, declined TEXT);

-- The copies that we installed. A folder is ours only while it still has a digest listed here.
CREATE TABLE skill_copies (path TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (path, digest));
