CREATE TABLE accounts (
    id         INTEGER PRIMARY KEY,
    -- SHA-256 of the bearer token, so that a copy of the database signs nobody in.
    token_hash BLOB UNIQUE,
    -- Made by a load test, and removed by `realmcast admin purge-testers`.
    tester     BOOLEAN NOT NULL,
    created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE characters (
    id         INTEGER PRIMARY KEY,
    account_id INTEGER NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    name       TEXT NOT NULL UNIQUE COLLATE NOCASE,
    class      TEXT NOT NULL,
    -- These four are null until the character has played.
    zone       TEXT,
    x          REAL,
    z          REAL,
    health     INTEGER,
    kills      INTEGER NOT NULL DEFAULT 0,
    -- Each claim by a world raises the epoch, and only that world's saves match it.
    epoch      INTEGER NOT NULL DEFAULT 0,
    -- The last save within the epoch, so that an older one never replaces a newer.
    sequence   INTEGER NOT NULL DEFAULT 0
);

CREATE INDEX characters_by_account ON characters (account_id);

-- The public half of each orchestrator's key. Worlds honour tickets that one of these signed.
CREATE TABLE signing_keys (
    public_key BLOB PRIMARY KEY,
    created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
