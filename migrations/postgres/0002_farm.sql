-- The same tables as in ../sqlite, where their columns are explained.

CREATE TABLE zone_leases (
    zone   TEXT PRIMARY KEY,
    holder BIGINT,
    term   BIGINT NOT NULL,
    beat   BIGINT NOT NULL
);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE packs (
    hash    TEXT PRIMARY KEY,
    pieces  BIGINT NOT NULL,
    ordinal BIGINT NOT NULL
);

CREATE TABLE pack_pieces (
    hash   TEXT NOT NULL REFERENCES packs (hash) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    hex    TEXT NOT NULL,
    PRIMARY KEY (hash, number)
);

CREATE TABLE stays (
    -- In the order of its bytes, so that the key finds those with a prefix.
    session       TEXT COLLATE "C" NOT NULL,
    node          TEXT NOT NULL,
    began         BIGINT NOT NULL,
    ended         BIGINT NOT NULL,
    character_id  BIGINT NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    device        TEXT NOT NULL,
    encoder       TEXT NOT NULL,
    frames        BIGINT NOT NULL,
    late_frames   BIGINT NOT NULL,
    loss          DOUBLE PRECISION NOT NULL,
    round_trip_ms DOUBLE PRECISION NOT NULL,
    bitrate_kbps  BIGINT NOT NULL,
    reason        TEXT NOT NULL,
    PRIMARY KEY (session, node, began)
);

CREATE INDEX stays_by_character ON stays (character_id);

CREATE INDEX stays_in_order ON stays (ended);
