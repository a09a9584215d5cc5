//! Backing up and restoring, which work on the database itself and need no server.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use protocol::{api, play::sanitize_line};
use store::{Store, StoreError};

use crate::{
    database::DatabaseOptions,
    options::GlobalOptions,
    output::{BadInput, CommandResult, Output, ensure_writable, error_chain},
};

#[derive(Subcommand)]
pub(super) enum BackupCommand {
    /// Copy an SQLite realm, running or not, into a new file
    Backup {
        file: PathBuf,
        #[command(flatten)]
        database: DatabaseOptions,
    },
    /// Fill an empty database of either kind from a backup
    Restore {
        file: PathBuf,
        #[command(flatten)]
        database: DatabaseOptions,
    },
}

pub(super) async fn run(
    command: BackupCommand,
    global: &GlobalOptions,
    output: Output,
) -> CommandResult {
    let done = match command {
        BackupCommand::Backup { file, database } => {
            back_up(&file, &database, global).await?;
            format!("Backed the realm up to {}.", file.display())
        }
        BackupCommand::Restore { file, database } => {
            restore(&file, &database, global).await?;
            format!("Restored the realm from {}.", file.display())
        }
    };
    output.succeed(&api::Done { done: done.clone() }, || done)
}

async fn back_up(
    file: &Path,
    database: &DatabaseOptions,
    global: &GlobalOptions,
) -> anyhow::Result<()> {
    let source = database.file(global).ok_or_else(|| {
        BadInput::of("--database: this backs up sqlite:PATH alone. For PostgreSQL, use pg_dump")
    })?;
    let store = database.open_existing(global).await?.ok_or_else(|| {
        let name = source.display();
        BadInput::of(format!(
            "there is no database at {name}. Pass the server's --data or --database"
        ))
    })?;
    log(&store, "backup", file, "").await;
    let outcome = write_backup(&store, file).await;
    finish(store, "backup", file, outcome).await
}

async fn write_backup(store: &Store, file: &Path) -> anyhow::Result<()> {
    if file.symlink_metadata().is_ok() {
        let name = file.display();
        return Err(BadInput::of(format!("{name} exists, and is left as it is. Name a new file")));
    }
    ensure_writable(Some(file))?;
    let written = store.back_up(file).await;
    written.map_err(|error| anyhow::Error::new(error).context("the backup cannot be made"))
}

/// Logged afterwards, since the log is one of the tables that have to be empty.
async fn restore(
    file: &Path,
    database: &DatabaseOptions,
    global: &GlobalOptions,
) -> anyhow::Result<()> {
    let name = file.display();
    if !file.is_file() {
        return Err(BadInput::of(format!("there is no backup at {name}")));
    }
    let store = database.open(global).await?;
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

async fn finish(
    store: Store,
    action: &str,
    file: &Path,
    outcome: anyhow::Result<()>,
) -> anyhow::Result<()> {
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
