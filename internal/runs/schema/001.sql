-- One schema serves SQLite and PostgreSQL. Times are milliseconds since 1970.
-- Text from users and models is JSON or bytes, since PostgreSQL's TEXT refuses a NUL.

CREATE TABLE users (
	name TEXT PRIMARY KEY,
	-- Counts the user's runs. Raising it is the lock under which one is admitted.
	runs BIGINT NOT NULL DEFAULT 0
);

-- An account is a key that an administrator minted, with those that stand in for it.
CREATE TABLE accounts (
	id        TEXT PRIMARY KEY,
	user_name TEXT NOT NULL REFERENCES users,
	admin     BOOLEAN NOT NULL,
	owner     BOOLEAN NOT NULL,
	caps      TEXT NOT NULL
);

CREATE TABLE keys (
	id      TEXT PRIMARY KEY,
	account TEXT NOT NULL REFERENCES accounts,
	hash    TEXT NOT NULL UNIQUE,
	name    TEXT NOT NULL,
	created BIGINT NOT NULL,
	revoked BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE spending (
	account TEXT NOT NULL REFERENCES accounts,
	day     TEXT NOT NULL,
	input   BIGINT NOT NULL,
	output  BIGINT NOT NULL,
	cost    DOUBLE PRECISION NOT NULL,
	PRIMARY KEY (account, day)
);

CREATE TABLE chats (
	id        TEXT PRIMARY KEY,
	user_name TEXT NOT NULL REFERENCES users,
	title     TEXT NOT NULL,
	created   BIGINT NOT NULL,
	updated   BIGINT NOT NULL
);
CREATE INDEX chats_by_user ON chats (user_name, updated, id);

CREATE TABLE runs (
	id          TEXT PRIMARY KEY,
	user_name   TEXT NOT NULL REFERENCES users,
	number      BIGINT NOT NULL,
	key_id      TEXT NOT NULL REFERENCES keys,
	chat        TEXT NOT NULL,
	idempotency TEXT,
	title       TEXT NOT NULL,
	request     TEXT NOT NULL,
	source      TEXT NOT NULL,
	status      TEXT NOT NULL,
	-- The fencing number: only the worker that holds it can write.
	attempt     INTEGER NOT NULL DEFAULT 0,
	losses      INTEGER NOT NULL DEFAULT 0,
	job         BIGINT NOT NULL DEFAULT 0,
	lease       BIGINT NOT NULL DEFAULT 0,
	last_event  BIGINT NOT NULL DEFAULT 0,
	cancelling  BOOLEAN NOT NULL DEFAULT FALSE,
	base        TEXT NOT NULL DEFAULT '',
	question    TEXT NOT NULL DEFAULT 'null',
	answer      TEXT NOT NULL DEFAULT 'null',
	usage       TEXT NOT NULL DEFAULT '{}',
	result      TEXT NOT NULL DEFAULT '{}',
	created     BIGINT NOT NULL,
	started     BIGINT NOT NULL DEFAULT 0,
	ended       BIGINT NOT NULL DEFAULT 0,
	UNIQUE (user_name, number),
	UNIQUE (user_name, idempotency)
);
CREATE INDEX runs_by_status ON runs (status, user_name);
CREATE INDEX runs_by_chat ON runs (chat, number);

-- What is too long for a row that changes with every event.
CREATE TABLE texts (
	run    TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
	prompt BYTEA,
	output BYTEA,
	patch  BYTEA
);

-- A run's stream. The rows that have an entry number are its session's log.
CREATE TABLE events (
	run    TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
	id     BIGINT NOT NULL,
	name   TEXT NOT NULL,
	data   BYTEA NOT NULL,
	entry  BIGINT NOT NULL,
	parent BIGINT NOT NULL,
	at     BIGINT NOT NULL,
	PRIMARY KEY (run, id)
);

-- The checkout after an event: a git tree, and a pack of its new objects.
CREATE TABLE changes (
	run   TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
	event BIGINT NOT NULL,
	tree  TEXT NOT NULL,
	pack  BYTEA NOT NULL,
	PRIMARY KEY (run, event)
);
