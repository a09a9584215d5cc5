//! What can go wrong. No message quotes a URL, which may hold a password.

use std::{io, path::PathBuf};

use protocol::limits::{PACK_BYTES, SCRIPT_STORE_BYTES};
use sqlx::{error::DatabaseError, migrate::MigrateError, sqlite::SqliteError};

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "write the URL as sqlite:PATH or postgres://USER:PASSWORD@HOST/DATABASE, with any \
         punctuation in the password percent-encoded"
    )]
    UnknownUrl,
    #[error("it was made by a newer Realmcast, and is left untouched")]
    NewerSchema,
    #[error("that name, or one that looks like it, is taken")]
    NameTaken,
    #[error("the account, character or guild no longer exists")]
    Deleted,
    #[error("the database already holds a realm; restore into a new one")]
    NotEmpty,
    #[error("only a SQLite file can be backed up this way; for PostgreSQL, use pg_dump")]
    NotSqlite,
    #[error("{} exists already; back up to a new file", .0.display())]
    Exists(PathBuf),
    #[error("{} is not a whole backup of a realm: {cause}", .path.display())]
    BadBackup { path: PathBuf, cause: String },
    #[error("{}: {cause}", .path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("the database does not answer; check that it runs and can be reached")]
    Timeout,
    #[error("the database is too busy, or does not answer; try again shortly")]
    Busy,
    #[error("the database holds a value of the wrong type; restore it from a backup")]
    Unreadable,
    #[error("a content pack may hold at most {} MiB; shrink its models or sounds", PACK_BYTES >> 20)]
    PackTooLarge,
    #[error("a script may store at most {} KiB; remove some of its entries", SCRIPT_STORE_BYTES >> 10)]
    ScriptStoreFull,
    #[error("it does not exist")]
    Missing,
    #[error(
        "it is damaged ({0}). Move it aside with any -wal file, and then restore a backup with `realmcast admin restore`"
    )]
    Corrupt(String),
    #[error(
        "TLS to PostgreSQL failed: {0}. Name the certificate of its authority with sslrootcert=FILE \
         in the URL, or add sslmode=disable for a server without TLS on a network that you trust"
    )]
    Tls(String),
    #[error("{0}")]
    Migration(MigrateError),
    #[error("{0}")]
    Sql(sqlx::Error),
}

impl StoreError {
    /// For a statement in which only a name can be a duplicate.
    pub(crate) fn or_name_taken(self) -> Self {
        match self {
            Self::Sql(sqlx::Error::Database(why)) if why.is_unique_violation() => Self::NameTaken,
            other => other,
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(cause) if cause.is_foreign_key_violation() => Self::Deleted,
            sqlx::Error::Database(cause) if is_corruption(&*cause) => {
                Self::Corrupt(cause.message().to_owned())
            }
            sqlx::Error::Tls(cause) => Self::Tls(cause.to_string()),
            // This is how a handshake reports a certificate that it refuses.
            sqlx::Error::Io(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                Self::Tls(cause.to_string())
            }
            other => Self::Sql(other),
        }
    }
}

/// SQLite's `CORRUPT` and `NOTADB`, and PostgreSQL's `data_corrupted` and `index_corrupted`.
fn is_corruption(error: &dyn DatabaseError) -> bool {
    let code = error.code().unwrap_or_default();
    match error.try_downcast_ref::<SqliteError>() {
        Some(_) => code.parse::<u32>().is_ok_and(|extended| matches!(extended & 0xff, 11 | 26)),
        None => matches!(&*code, "XX001" | "XX002"),
    }
}

impl From<MigrateError> for StoreError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(_) => Self::NewerSchema,
            other => Self::Migration(other),
        }
    }
}
