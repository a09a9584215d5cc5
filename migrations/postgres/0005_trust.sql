-- The same tables as in ../sqlite, where their columns are explained.

CREATE TABLE realm (
    id   BIGINT PRIMARY KEY CHECK (id = 1),
    seed TEXT NOT NULL
);

CREATE TABLE uptimes (
    began BIGINT PRIMARY KEY,
    ended BIGINT NOT NULL
);

ALTER TABLE tokens ADD COLUMN used_at BIGINT;
ALTER TABLE tokens ADD COLUMN created_at BIGINT NOT NULL DEFAULT 0;
UPDATE tokens SET used_at = 0;

CREATE TABLE streams (
    character_id BIGINT NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    token_hash   TEXT NOT NULL,
    is_revoked   BIGINT NOT NULL,
    has_heir     BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (character_id, token_hash)
);

CREATE INDEX streams_by_token ON streams (token_hash);

CREATE INDEX revoked_streams ON streams (character_id) WHERE is_revoked = 1;

CREATE TABLE role_leases (
    role   TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    beat   BIGINT NOT NULL
);

CREATE TABLE launches (
    name  TEXT PRIMARY KEY,
    phase TEXT NOT NULL,
    since BIGINT NOT NULL
);
