//! Compares a database's migrations with this version's.

use sqlx::migrate::Migrator;

use crate::{Result, StoreError};

pub(super) const APPLIED_MIGRATIONS: &str = "SELECT version, checksum FROM _sqlx_migrations";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OpenMode {
    /// Creates the database if that can be done, and brings it up to this version.
    Migrate,
    Existing,
}

/// Whether a database that has had the migrations `applied` needs no more.
pub(super) fn is_current(migrator: &Migrator, applied: &[(i64, Vec<u8>)]) -> Result<bool> {
    if applied.iter().any(|(version, _)| !migrator.version_exists(*version)) {
        return Err(StoreError::NewerSchema);
    }
    Ok(migrator.iter().all(|known| applied.contains(&(known.version, known.checksum.to_vec()))))
}
