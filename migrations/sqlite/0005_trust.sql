-- The seed of the realm's signing key, in hexadecimal. The key's fingerprint is the realm's id.
-- Nothing reads signing_keys any more.
CREATE TABLE realm (
    -- Always 1, so that there is one row.
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    seed TEXT NOT NULL
) STRICT;

-- When an orchestrator was running. Guests and tokens age only in these periods.
CREATE TABLE uptimes (
    began INTEGER PRIMARY KEY,
    ended INTEGER NOT NULL
) STRICT;

-- Null until the token is first used. Those that exist already count as used.
ALTER TABLE tokens ADD COLUMN used_at INTEGER;
ALTER TABLE tokens ADD COLUMN created_at INTEGER NOT NULL DEFAULT 0;
UPDATE tokens SET used_at = 0;

-- The token with which a character's stream was opened.
CREATE TABLE streams (
    character_id INTEGER NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    token_hash   TEXT NOT NULL,
    -- 1 from when its token has ended until the stream has too.
    is_revoked   INTEGER NOT NULL,
    -- 1 if that was a guest's token, which has given way to their account's.
    has_heir     INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (character_id, token_hash)
) STRICT;

CREATE INDEX streams_by_token ON streams (token_hash);

CREATE INDEX revoked_streams ON streams (character_id) WHERE is_revoked = 1;

-- Parts that only one process may play. Like a zone's lease, each has no time of expiry.
CREATE TABLE role_leases (
    role   TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    beat   INTEGER NOT NULL
) STRICT;

-- The machines that --scaler command has started, and not yet seen the end of.
CREATE TABLE launches (
    name  TEXT PRIMARY KEY,
    -- starting, seen, stopping or stopped.
    phase TEXT NOT NULL,
    since INTEGER NOT NULL
) STRICT;
