-- Which world runs each zone. No clock is trusted: a lease has lapsed for whoever has watched its
-- row stay the same for long enough.
CREATE TABLE zone_leases (
    zone   TEXT PRIMARY KEY,
    -- Null once it is released.
    holder INTEGER,
    -- Counts the times that it was taken.
    term   INTEGER NOT NULL,
    -- Counts the renewals within the term.
    beat   INTEGER NOT NULL
) STRICT;

-- What an admin has chosen for the whole realm while it runs.
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

-- Content packs that were pushed. One is whole once it has all of its pieces.
CREATE TABLE packs (
    hash    TEXT PRIMARY KEY,
    pieces  INTEGER NOT NULL,
    -- Counts up with each push.
    ordinal INTEGER NOT NULL
) STRICT;

CREATE TABLE pack_pieces (
    hash   TEXT NOT NULL REFERENCES packs (hash) ON DELETE CASCADE,
    -- From 0.
    number INTEGER NOT NULL,
    hex    TEXT NOT NULL,
    PRIMARY KEY (hash, number)
) STRICT;

-- How each session fared on each render node.
CREATE TABLE stays (
    session       TEXT NOT NULL,
    node          TEXT NOT NULL,
    began         INTEGER NOT NULL,
    ended         INTEGER NOT NULL,
    character_id  INTEGER NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    device        TEXT NOT NULL,
    encoder       TEXT NOT NULL,
    frames        INTEGER NOT NULL,
    late_frames   INTEGER NOT NULL,
    loss          REAL NOT NULL,
    round_trip_ms REAL NOT NULL,
    bitrate_kbps  INTEGER NOT NULL,
    -- Why it ended.
    reason        TEXT NOT NULL,
    PRIMARY KEY (session, node, began)
) STRICT;

CREATE INDEX stays_by_character ON stays (character_id);

CREATE INDEX stays_in_order ON stays (ended);
