-- Each character's best game in each maze.
CREATE TABLE high_scores (
    zone         TEXT NOT NULL,
    character_id INTEGER NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    score        INTEGER NOT NULL,
    level        INTEGER NOT NULL,
    -- Of equal scores, the earlier ranks higher.
    time         INTEGER NOT NULL,
    PRIMARY KEY (character_id, zone)
) STRICT;

CREATE INDEX high_scores_by_zone ON high_scores (zone, score);
