-- What scripts keep across restarts. A store is small, so it is one row: that row's lock keeps it
-- within its limit, and its keys may hold any text.
CREATE TABLE script_stores (
    script  TEXT PRIMARY KEY,
    -- A JSON object, whose values are strings.
    entries TEXT NOT NULL
) STRICT;
