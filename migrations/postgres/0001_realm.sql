-- The same tables as in ../sqlite, where their columns are explained.

CREATE TABLE accounts (
    id            BIGINT PRIMARY KEY,
    username      TEXT,
    name_key      TEXT UNIQUE,
    password_hash TEXT,
    recovery_hash TEXT,
    tester        BIGINT NOT NULL,
    ban_reason    TEXT,
    ban_until     BIGINT,
    mute_reason   TEXT,
    mute_until    BIGINT,
    created_at    BIGINT NOT NULL,
    seen_at       BIGINT NOT NULL
);

CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,
    account_id BIGINT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    ordinal    BIGINT NOT NULL
);

CREATE INDEX tokens_by_account ON tokens (account_id);

CREATE TABLE characters (
    id             BIGINT PRIMARY KEY,
    account_id     BIGINT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    ordinal        BIGINT NOT NULL,
    name           TEXT NOT NULL,
    name_key       TEXT NOT NULL UNIQUE,
    class          TEXT NOT NULL,
    zone           TEXT,
    x              DOUBLE PRECISION,
    z              DOUBLE PRECISION,
    health         BIGINT,
    cooldowns      TEXT,
    progress       TEXT,
    kills          BIGINT NOT NULL DEFAULT 0,
    experience     BIGINT NOT NULL DEFAULT 0,
    gold           BIGINT NOT NULL DEFAULT 0 CHECK (gold >= 0),
    trades         BIGINT NOT NULL DEFAULT 0,
    epoch          BIGINT NOT NULL DEFAULT 0,
    saved_epoch    BIGINT NOT NULL DEFAULT 0,
    saved_sequence BIGINT NOT NULL DEFAULT 0,
    played_at      BIGINT NOT NULL DEFAULT 0
-- Room in each page lets a save rewrite its row without touching the indexes.
) WITH (fillfactor = 50);

CREATE INDEX characters_by_account ON characters (account_id);

CREATE TABLE items (
    id           BIGINT PRIMARY KEY,
    character_id BIGINT NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    kind         TEXT NOT NULL
);

CREATE INDEX items_by_character ON items (character_id);

CREATE TABLE trades (
    id        BIGINT PRIMARY KEY,
    first_id  BIGINT NOT NULL,
    second_id BIGINT NOT NULL,
    time      BIGINT NOT NULL
);

CREATE TABLE item_ledger (
    character_id BIGINT NOT NULL,
    epoch        BIGINT NOT NULL,
    sequence     BIGINT NOT NULL,
    time         BIGINT NOT NULL,
    reason       TEXT NOT NULL,
    trade_id     BIGINT,
    amount       BIGINT NOT NULL CHECK (amount IN (-1, 1)),
    item_id      BIGINT NOT NULL,
    kind         TEXT NOT NULL
);

CREATE TABLE gold_ledger (
    character_id BIGINT NOT NULL,
    epoch        BIGINT NOT NULL,
    sequence     BIGINT NOT NULL,
    time         BIGINT NOT NULL,
    reason       TEXT NOT NULL,
    trade_id     BIGINT,
    amount       BIGINT NOT NULL
);

CREATE TABLE guilds (
    id       BIGINT PRIMARY KEY,
    name     TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE
);

CREATE TABLE guild_members (
    character_id BIGINT PRIMARY KEY REFERENCES characters (id) ON DELETE CASCADE,
    guild_id     BIGINT NOT NULL REFERENCES guilds (id) ON DELETE CASCADE,
    ordinal      BIGINT NOT NULL
);

CREATE INDEX guild_members_by_guild ON guild_members (guild_id);

CREATE TABLE ignores (
    character_id BIGINT NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    other_id     BIGINT NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    PRIMARY KEY (character_id, other_id)
);

CREATE INDEX ignores_by_other ON ignores (other_id);

CREATE TABLE acts (
    ordinal BIGINT NOT NULL,
    time    BIGINT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL
);

CREATE INDEX acts_in_order ON acts (ordinal);

CREATE TABLE reports (
    ordinal  BIGINT NOT NULL,
    time     BIGINT NOT NULL,
    reporter TEXT NOT NULL,
    subject  TEXT NOT NULL,
    reason   TEXT NOT NULL,
    lines    TEXT NOT NULL
);

CREATE INDEX reports_in_order ON reports (ordinal);

CREATE TABLE signing_keys (
    public_key TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL
);
