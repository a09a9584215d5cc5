//! Backing up and restoring, which work on the database itself and need no server.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use protocol::{api, play::sanitize_line};
use store::{Store, StoreError};

use crate::{
    database::{Database, DatabaseOptions},
    options::GlobalOptions,
    output::{BadInput, CommandResult, Output, ensure_writable, error_chain},
};

#[derive(Subcommand)]
pub(super) enum BackupCommand {
    /// Copy an SQLite realm, running or not, into a new file
    Backup(BackupArguments),
    /// Fill an empty database of either kind from a backup
    Restore(BackupArguments),
}

#[derive(Args)]
pub(super) struct BackupArguments {
    file: PathBuf,
    #[command(flatten)]
    database: DatabaseOptions,
}

pub(super) async fn run(command: BackupCommand, global: &GlobalOptions) -> CommandResult {
    let done = match command {
        BackupCommand::Backup(BackupArguments { file, database }) => {
            back_up(&file, &database.locate(global)).await?;
            format!("Backed the realm up to {}.", file.display())
        }
        BackupCommand::Restore(BackupArguments { file, database }) => {
            restore(&file, &database.locate(global)).await?;
            format!("Restored the realm from {}.", file.display())
        }
    };
    Output { json: global.json }.succeed(&api::Done { done: done.clone() }, || done)
}

async fn back_up(file: &Path, database: &Database) -> Result<()> {
    let source = database.file.as_deref().map(Path::display).ok_or_else(|| {
        BadInput::of("--database: this backs up sqlite:PATH alone. For PostgreSQL, use pg_dump")
    })?;
    let missing =
        format!("there is no database at {source}. Pass the server's --data or --database");
    let store = database.open_existing().await?.ok_or_else(|| BadInput::of(missing))?;
    log(&store, "backup", file, "").await;
    let outcome = write_backup(&store, file).await;
    finish(store, "backup", file, outcome).await
}

async fn write_backup(store: &Store, file: &Path) -> Result<()> {
    if file.symlink_metadata().is_ok() {
        let name = file.display();
        return Err(BadInput::of(format!("{name} exists, and is left as it is. Name a new file")));
    }
    ensure_writable(Some(file))?;
    store.back_up(file).await.context("the backup cannot be made")
}

/// Logged afterwards, since the log is one of the tables that have to be empty.
async fn restore(file: &Path, database: &Database) -> Result<()> {
    let name = file.display();
    if !file.is_file() {
        return Err(BadInput::of(format!("there is no backup at {name}")));
    }
    let store = database.open().await?;
    let outcome = match store.restore(file).await {
        Ok(()) => {
            log(&store, "restore", file, "").await;
            Ok(())
        }
        Err(StoreError::NotEmpty) => Err(BadInput::of(
            "the database is not empty, and is left as it is. Restore into a new one, with --data or \
             --database",
        )),
        Err(error) => {
            // Nothing goes into the log: the database has to stay empty for the next try.
            store.close().await;
            return Err(match error {
                StoreError::BadBackup { .. } | StoreError::File { .. } => BadInput::of(error),
                StoreError::NewerSchema => {
                    BadInput::of(format!("{name} cannot be restored: {error}"))
                }
                error => anyhow::Error::new(error).context(format!("{name} cannot be restored")),
            });
        }
    };
    finish(store, "restore", file, outcome).await
}

async fn finish(store: Store, action: &str, file: &Path, outcome: Result<()>) -> Result<()> {
    if let Err(error) = &outcome {
        let end = if error.is::<BadInput>() { "refused" } else { "unconfirmed" };
        log(&store, &format!("{action} {end}"), file, &error_chain(error)).await;
    }
    store.close().await;
    outcome
}

/// A full disk must not stand in the way of a backup to another. Nothing is written to a database of
/// another version.
async fn log(store: &Store, action: &str, file: &Path, detail: &str) {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let [subject, detail] =
        [&*file.to_string_lossy(), detail].map(|text| sanitize_line(text, usize::MAX));
    let stored =
        store.is_current() && store.log_admin_action(action, &subject, &detail).await.is_ok();
    tracing::info!(action, subject, detail, stored, "game master");
}
