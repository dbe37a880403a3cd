-- One row for each file. A file that holds no memory has no name, and may have a problem.
CREATE TABLE files (
  id      INTEGER PRIMARY KEY,
  scope   TEXT NOT NULL,
  file    TEXT NOT NULL,
  stamp   INTEGER NOT NULL,
  problem TEXT,
  name    TEXT COLLATE NOCASE,
  type    TEXT,
  status  TEXT,
  updated INTEGER,
  terms   TEXT NOT NULL, -- a line for the heading, then one for each line of the body
  record  TEXT,          -- JSON
  UNIQUE (scope, file)
);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_by_time ON files (updated);
CREATE INDEX files_by_type ON files (type, updated);
CREATE INDEX files_with_problems ON files (scope) WHERE problem IS NOT NULL;

CREATE VIRTUAL TABLE words USING fts5 (terms, content = files, content_rowid = id, tokenize = ascii);

-- How many memories hold each term. FTS5 would count them anew for every query.
CREATE TABLE vocabulary (term TEXT PRIMARY KEY, memories INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE totals (memories INTEGER NOT NULL, terms INTEGER NOT NULL);
INSERT INTO totals VALUES (0, 0);

-- The paths and the entities that a memory names.
CREATE TABLE mentions (
  id    INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
  kind  TEXT NOT NULL,
  value TEXT NOT NULL COLLATE NOCASE,
  PRIMARY KEY (id, kind, value)
) WITHOUT ROWID;
CREATE INDEX mentions_by_value ON mentions (kind, value);

CREATE TABLE vectors (
  id     INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
  model  TEXT NOT NULL,
  vector BLOB NOT NULL
);

-- The sum of the stamps of a folder's files, wrapping round.
CREATE TABLE folders (scope TEXT PRIMARY KEY, digest INTEGER NOT NULL);
