-- A code passes the sign-in of a key on, once.
CREATE TABLE codes (
	hash      TEXT PRIMARY KEY,
	key_id    TEXT NOT NULL REFERENCES keys,
	name      TEXT NOT NULL,
	challenge TEXT NOT NULL,
	expires   BIGINT NOT NULL
);

-- 0 is never.
ALTER TABLE keys ADD COLUMN expires BIGINT NOT NULL DEFAULT 0;
