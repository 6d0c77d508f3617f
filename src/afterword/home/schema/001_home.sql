-- Small facts that need no table of their own, such as when a job last ran. Values are JSON.
CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Every name that a repository has gone by, so that its notes survive a new or renamed remote.
CREATE TABLE project_names (
    root TEXT NOT NULL,
    checkout TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (root, checkout, name)
);

-- What the user should hear at the next session start. A fault stays until its stage works again.
CREATE TABLE notices (
    key TEXT PRIMARY KEY,
    message TEXT NOT NULL,
    is_fault INTEGER NOT NULL,
    since REAL NOT NULL,
    told INTEGER NOT NULL DEFAULT 0
);
