//! Backups, which are SQLite files, and restoring one into either database.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::OpenOptionsExt,
    path::{self, Path},
};

use serde_json::Value;

use crate::{
    Result, Store, StoreError,
    database::{Batch, Database, Lane, OpenMode, Transaction, encode, sql},
    ids::random_id,
    play_sessions::PLAY_SESSION_COLUMNS,
    saves::{GOLD_LEDGER, ITEM_LEDGER, ITEMS, TRADES},
    sqlite_url,
};

const ROWS_AT_ONCE: u32 = 5000;

/// Each of these rows is 2 MiB.
const PACK_PIECES_AT_ONCE: u32 = 4;

/// Every table with its columns, each after those that it refers to. Leases, streams and
/// launches are left out, since they belong to processes that do not run the restored realm.
const TABLES: [(&str, &str); 20] = [
    (
        "accounts",
        "id, username TEXT, name_key TEXT, password_hash TEXT, recovery_hash TEXT, tester,
         ban_reason TEXT, ban_until, mute_reason TEXT, mute_until, created_at, seen_at",
    ),
    ("tokens", "hash TEXT, account_id, ordinal, used_at, created_at"),
    (
        "characters",
        "id, account_id, ordinal, name TEXT, name_key TEXT, class TEXT, zone TEXT, x FLOAT8,
         y FLOAT8, z FLOAT8, health, cooldowns TEXT, progress TEXT, kills, experience, gold, trades, epoch,
         saved_epoch, saved_sequence, played_at",
    ),
    ("items", ITEMS),
    ("trades", TRADES),
    ("item_ledger", ITEM_LEDGER),
    ("gold_ledger", GOLD_LEDGER),
    ("guilds", "id, name TEXT, name_key TEXT"),
    ("guild_members", "character_id, guild_id, ordinal"),
    ("ignores", "character_id, other_id"),
    ("acts", "ordinal, time, action TEXT, subject TEXT, detail TEXT"),
    ("reports", "ordinal, time, reporter TEXT, subject TEXT, reason TEXT, lines TEXT"),
    ("realm", "id, seed TEXT"),
    ("uptimes", "began, ended"),
    ("settings", "name TEXT, value TEXT"),
    ("packs", "hash TEXT, pieces, ordinal"),
    ("pack_pieces", "hash TEXT, number, hex TEXT"),
    ("stays", PLAY_SESSION_COLUMNS),
    ("script_stores", "script TEXT, entries TEXT"),
    ("high_scores", "zone TEXT, character_id, score, level, time"),
];

impl Store {
    /// Writes one snapshot of a SQLite realm to a new file, while commits go on.
    pub async fn back_up(&self, path: &Path) -> Result<()> {
        if !self.database.is_sqlite_file() {
            return Err(StoreError::NotSqlite);
        }
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::AlreadyExists => StoreError::Exists(path.to_owned()),
            _ => StoreError::File { path: path.to_owned(), cause },
        };
        if path.symlink_metadata().is_ok() {
            return Err(StoreError::Exists(path.to_owned()));
        }
        // It gets its name only once it is whole, so a crash leaves nothing that passes for a backup.
        let target = path::absolute(path).map_err(failed)?;
        let partial = format!("{}.partial-{:x}", target.display(), random_id());
        create(partial.as_ref()).map_err(failed)?;
        let outcome = async {
            self.database.copy_into(&partial).await?;
            let partial = partial.clone();
            let published = tokio::task::spawn_blocking(move || publish(partial.as_ref(), &target));
            published.await.map_err(io::Error::other).flatten().map_err(failed)
        };
        outcome.await.inspect_err(|_| drop(fs::remove_file(&partial)))
    }

    /// Copies all of `backup` into this store, which must be empty, or copies nothing.
    pub async fn restore(&self, backup: &Path) -> Result<()> {
        let source = Database::open_backup(backup).await?;
        let outcome = match source.is_current {
            true => self.copy_from(&source).await,
            false => self.copy_from_older(&source).await,
        };
        source.close().await;
        outcome.map_err(|error| match error {
            StoreError::Deleted => {
                let cause = "one of its rows refers to another that is missing".to_owned();
                StoreError::BadBackup { path: backup.to_owned(), cause }
            }
            other => other,
        })
    }

    /// Migrates a copy, so that the backup stays as it is.
    async fn copy_from_older(&self, source: &Database) -> Result<()> {
        let failed = |cause| StoreError::File { path: std::env::temp_dir(), cause };
        let folder = tempfile::tempdir().map_err(failed)?;
        let copy = folder.path().join("realm.db");
        create(&copy).map_err(failed)?;
        source.copy_into(&copy.to_string_lossy()).await?;
        let migrated = Database::open(&sqlite_url(&copy), OpenMode::Migrate).await?;
        let outcome = self.copy_from(&migrated).await;
        migrated.close().await;
        outcome
    }

    async fn copy_from(&self, source: &Database) -> Result<()> {
        let mut from = source.begin(Lane::Scanning).await?;
        let mut to = self.database.begin(Lane::Writing).await?;
        // An orchestrator leaves these even if nobody ever plays, and the backup's replace them.
        for table in ["realm", "uptimes", "settings", "packs", "script_stores"] {
            to.run(sql(format!("DELETE FROM {table}"))).await?;
        }
        for (table, _) in TABLES {
            if to.number(sql(format!("SELECT 1 FROM {table} LIMIT 1"))).await? > 0 {
                return Err(StoreError::NotEmpty);
            }
        }
        for (table, columns) in TABLES {
            to.copy(&mut from, table, columns).await?;
        }
        from.commit().await?;
        to.commit().await
    }
}

impl Transaction {
    async fn copy(&mut self, from: &mut Self, table: &str, columns: &'static str) -> Result<()> {
        let names = Batch::names(columns);
        let at_once = if table == "pack_pieces" { PACK_PIECES_AT_ONCE } else { ROWS_AT_ONCE };
        let page = "WHERE rowid >= $1 ORDER BY rowid LIMIT $2";
        let mut next = Some(i64::MIN);
        while let Some(first) = next {
            let query = sql(format!("SELECT rowid, {names} FROM {table} {page}"));
            let rows: Vec<Vec<Value>> = from.all(query.bind(first).bind(at_once)).await?;
            next = rows.last().and_then(|row| row[0].as_u64()?.cast_signed().checked_add(1));
            let mut batch = Batch::new(columns);
            for row in rows {
                batch.push(Vec::from_iter(row[1..].iter().map(encode)));
            }
            self.run(batch.insert_into(table)).await?;
        }
        Ok(())
    }
}

/// Only its owner may read it, since it holds password hashes.
fn create(path: &Path) -> io::Result<()> {
    File::options().write(true).create_new(true).mode(0o600).open(path).map(drop)
}

fn publish(partial: &Path, target: &Path) -> io::Result<()> {
    File::open(partial)?.sync_all()?;
    // Renaming would replace a file that has appeared meanwhile.
    create(target)?;
    fs::rename(partial, target)?;
    target.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}
