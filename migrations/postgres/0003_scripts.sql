-- The same table as in ../sqlite, where its columns are explained.

CREATE TABLE script_stores (
    script  TEXT PRIMARY KEY,
    entries TEXT NOT NULL
);
