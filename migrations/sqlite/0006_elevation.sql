-- A character's height. NULL is the lowest place to stand at x and z.
ALTER TABLE characters ADD COLUMN y REAL;
