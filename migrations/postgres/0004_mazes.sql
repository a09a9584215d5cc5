-- The same table as in ../sqlite, where its columns are explained.

CREATE TABLE high_scores (
    zone         TEXT NOT NULL,
    character_id BIGINT NOT NULL REFERENCES characters (id) ON DELETE CASCADE,
    score        BIGINT NOT NULL,
    level        BIGINT NOT NULL,
    time         BIGINT NOT NULL,
    PRIMARY KEY (character_id, zone)
);

CREATE INDEX high_scores_by_zone ON high_scores (zone, score);
