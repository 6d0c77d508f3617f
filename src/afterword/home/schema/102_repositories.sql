-- Each clone that has notes of its own, by its main worktree. `trusted` is the project's name and `checkout`
-- as they were when a person trusted it. `heard` has a digest for each note of the default branch that
-- speaks unasked, as the person last knew them; it is NULL while the clone is not trusted.
CREATE TABLE repositories (root TEXT PRIMARY KEY, trusted TEXT, heard TEXT);

-- Each working tree as last seen. `reviewed` has a digest for each note of the default branch.
CREATE TABLE worktrees (
    path TEXT PRIMARY KEY,
    root TEXT NOT NULL,
    project TEXT NOT NULL,
    is_trusted INTEGER NOT NULL,
    reviewed TEXT NOT NULL,
    stamp TEXT NOT NULL
);

-- What `repo add` wrote to a file, or `repo remove` took out. Digests only.
CREATE TABLE repository_edits (
    root TEXT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    worktree TEXT NOT NULL,
    note TEXT NOT NULL,
    substance TEXT NOT NULL,
    is_removal INTEGER NOT NULL,
    grants INTEGER NOT NULL,
    outranks INTEGER NOT NULL,
    PRIMARY KEY (root, name, digest)
);
