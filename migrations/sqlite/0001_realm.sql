-- Times are Unix seconds, and flags are 0 or 1. Each name_key is the name without its case,
-- separators and look-alike letters.

CREATE TABLE accounts (
    id            INTEGER PRIMARY KEY,
    -- These four are null for a guest.
    username      TEXT,
    name_key      TEXT UNIQUE,
    password_hash TEXT,
    recovery_hash TEXT,
    -- Made by a load test, and removed by `realmcast admin purge-testers`.
    tester        INTEGER NOT NULL,
    -- A sanction has a reason, and no end if it is for ever.
    ban_reason    TEXT,
    ban_until     INTEGER,
    mute_reason   TEXT,
    mute_until    INTEGER,
    created_at    INTEGER NOT NULL,
    -- When a guest's token was last used.
    seen_at       INTEGER NOT NULL
) STRICT;

CREATE TABLE tokens (
    -- SHA-256 of the bearer token, so that a copy of the database signs nobody in.
    hash       TEXT PRIMARY KEY,
    account_id INTEGER NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    -- Counts up within the account.
    ordinal    INTEGER NOT NULL
) STRICT;

CREATE INDEX tokens_by_account ON tokens (account_id);

CREATE TABLE characters (
    id             INTEGER PRIMARY KEY,
    account_id     INTEGER NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    -- Counts up within the account.
    ordinal        INTEGER NOT NULL,
    name           TEXT NOT NULL,
    name_key       TEXT NOT NULL UNIQUE,
    class          TEXT NOT NULL,
    -- These six are null until the character has played. The last two hold JSON.
    zone           TEXT,
    x              REAL,
    z              REAL,
    health         INTEGER,
    cooldowns      TEXT,
    progress       TEXT,
    kills          INTEGER NOT NULL DEFAULT 0,
    experience     INTEGER NOT NULL DEFAULT 0,
    gold           INTEGER NOT NULL DEFAULT 0 CHECK (gold >= 0),
    trades         INTEGER NOT NULL DEFAULT 0,
    -- Each claim by a world raises the epoch, and only that world's saves match it.
    epoch          INTEGER NOT NULL DEFAULT 0,
    -- The last save that was stored, so that one which is sent again counts once.
    saved_epoch    INTEGER NOT NULL DEFAULT 0,
    saved_sequence INTEGER NOT NULL DEFAULT 0,
    played_at      INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX characters_by_account ON characters (account_id);

CREATE TABLE items (
    id           INTEGER PRIMARY KEY,
    character_id INTEGER NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    -- An id in the content pack. The item stays even if the pack drops its kind.
    kind         TEXT NOT NULL
) STRICT;

CREATE INDEX items_by_character ON items (character_id);

-- Trades and the two ledgers outlast the characters that they name. Play only appends to them, and
-- the audit reads them whole, so the ledgers have no index to slow a commit.
CREATE TABLE trades (
    id        INTEGER PRIMARY KEY,
    first_id  INTEGER NOT NULL,
    second_id INTEGER NOT NULL,
    time      INTEGER NOT NULL
) STRICT;

CREATE TABLE item_ledger (
    character_id INTEGER NOT NULL,
    epoch        INTEGER NOT NULL,
    sequence     INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    reason       TEXT NOT NULL,
    trade_id     INTEGER,
    amount       INTEGER NOT NULL CHECK (amount IN (-1, 1)),
    item_id      INTEGER NOT NULL,
    kind         TEXT NOT NULL
) STRICT;

CREATE TABLE gold_ledger (
    character_id INTEGER NOT NULL,
    epoch        INTEGER NOT NULL,
    sequence     INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    reason       TEXT NOT NULL,
    trade_id     INTEGER,
    amount       INTEGER NOT NULL
) STRICT;

CREATE TABLE guilds (
    id       INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE guild_members (
    character_id INTEGER PRIMARY KEY REFERENCES characters (id) ON DELETE CASCADE,
    guild_id     INTEGER NOT NULL REFERENCES guilds (id) ON DELETE CASCADE,
    -- Counts up within the guild. The lowest leads it.
    ordinal      INTEGER NOT NULL
) STRICT;

CREATE INDEX guild_members_by_guild ON guild_members (guild_id);

CREATE TABLE ignores (
    character_id INTEGER NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    other_id     INTEGER NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    PRIMARY KEY (character_id, other_id)
) STRICT;

CREATE INDEX ignores_by_other ON ignores (other_id);

-- What game masters did. Two acts at the same moment may share an ordinal, as may two reports.
CREATE TABLE acts (
    ordinal INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL
) STRICT;

CREATE INDEX acts_in_order ON acts (ordinal);

CREATE TABLE reports (
    ordinal  INTEGER NOT NULL,
    time     INTEGER NOT NULL,
    reporter TEXT NOT NULL,
    subject  TEXT NOT NULL,
    reason   TEXT NOT NULL,
    -- A JSON array.
    lines    TEXT NOT NULL
) STRICT;

CREATE INDEX reports_in_order ON reports (ordinal);

-- The public half of each orchestrator's key. Worlds honour tickets that one of these signed.
CREATE TABLE signing_keys (
    public_key TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL
) STRICT;
