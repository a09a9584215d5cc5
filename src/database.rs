//! The `--database` flag. Its URL may hold a password, so nothing here ever repeats it.

use std::path::{Path, PathBuf};

use clap::Args;
use percent_encoding::percent_decode_str;
use store::{Store, StoreError};

use crate::{cli::Global, output::BadInput, secrets};

const DEFAULT_FILE: &str = "realm.db";

#[derive(Args)]
pub(crate) struct Database {
    /// The realm's database, as sqlite:PATH or postgres://USER:PASSWORD@HOST/NAME [default: realm.db
    /// in the data folder]
    #[arg(long, value_name = "URL", hide_default_value = true)]
    database: Option<String>,
}

impl Database {
    /// Opens it, creating and migrating it as needed.
    pub(crate) async fn open(&self, global: &Global) -> anyhow::Result<Store> {
        let url = match &self.database {
            Some(url) => url.clone(),
            None => {
                secrets::create_folder(&global.data)?;
                sqlite_url(&global.data.join(DEFAULT_FILE))
            }
        };
        Store::open(&url).await.map_err(|error| match error {
            StoreError::UnknownUrl => BadInput::of(format!("--database: {error}")),
            error => anyhow::Error::new(error).context("the database cannot be opened"),
        })
    }

    /// Its file, if it is an SQLite database.
    pub(crate) fn file(&self, global: &Global) -> Option<PathBuf> {
        let Some(url) = &self.database else { return Some(global.data.join(DEFAULT_FILE)) };
        let rest = url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:"))?;
        let path = rest.split_once('?').map_or(rest, |(path, _)| path);
        Some(percent_decode_str(path).decode_utf8_lossy().into_owned().into())
    }
}

fn sqlite_url(file: &Path) -> String {
    format!("sqlite:{}", file.display().to_string().replace('%', "%25").replace('?', "%3F"))
}
