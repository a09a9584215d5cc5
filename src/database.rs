//! The `--database` flag. Its URL may hold a password, so nothing here ever repeats it.

use std::path::PathBuf;

use clap::Args;
use percent_encoding::percent_decode_str;
use protocol::SigningKey;
use store::{Store, StoreError, sqlite_url};

use crate::{options::GlobalOptions, output::BadInput, secrets};

const DEFAULT_FILE: &str = "realm.db";

#[derive(Args)]
pub(crate) struct DatabaseOptions {
    /// The realm's database, as sqlite:PATH or postgres://USER:PASSWORD@HOST/NAME [default: realm.db
    /// in the data folder]
    #[arg(long, value_name = "URL", hide_default_value = true)]
    database: Option<String>,
}

impl DatabaseOptions {
    /// Opens it, creating and migrating it as needed.
    pub(crate) async fn open(&self, global: &GlobalOptions) -> anyhow::Result<Store> {
        if self.database.is_none() {
            secrets::create_folder(&global.data)?;
        }
        Store::open(&self.url(global)).await.map_err(|error| self.open_error(error, global))
    }

    /// Opens it for a realm's first process, and creates a realm if it holds none.
    pub(crate) async fn open_or_create_realm(
        &self,
        global: &GlobalOptions,
    ) -> anyhow::Result<(Store, SigningKey)> {
        self.check_not_truncated(global)?;
        if let Some(realm) = global.realm {
            let found = self.realm_key(global).await?.map(|key| key.public().realm());
            let name = self.name(global);
            realm.admit(found).map_err(|wrong_realm| {
                BadInput::of(format!("{name} belongs to {wrong_realm}, which --realm names"))
            })?;
        }
        let store = self.open(global).await?;
        let key = async {
            store.check_integrity().await?;
            store.ensure_realm_key().await
        };
        let key = key.await.map_err(|error| self.open_error(error, global))?;
        Ok((store, key))
    }

    /// `None` if there is no such database. Nothing is created or migrated.
    pub(crate) async fn open_existing(
        &self,
        global: &GlobalOptions,
    ) -> anyhow::Result<Option<Store>> {
        self.check_not_truncated(global)?;
        match Store::open_existing(&self.url(global)).await {
            Err(StoreError::Missing) => Ok(None),
            opened => opened.map(Some).map_err(|error| self.open_error(error, global)),
        }
    }

    /// The key of the realm that it holds, if it does. Nothing is created or migrated.
    pub(crate) async fn realm_key(
        &self,
        global: &GlobalOptions,
    ) -> anyhow::Result<Option<SigningKey>> {
        let Some(store) = self.open_existing(global).await? else { return Ok(None) };
        let key = store.realm_key().await;
        store.close().await;
        key.map_err(|error| self.open_error(error, global))
    }

    pub(crate) fn is_given(&self) -> bool {
        self.database.is_some()
    }

    /// Its name in an error message.
    pub(crate) fn name(&self, global: &GlobalOptions) -> String {
        let named = self.file(global).map(|file| format!("the database {}", file.display()));
        named.unwrap_or_else(|| "the database".to_owned())
    }

    fn url(&self, global: &GlobalOptions) -> String {
        self.database.clone().unwrap_or_else(|| sqlite_url(&global.data.join(DEFAULT_FILE)))
    }

    /// SQLite takes an empty file for a new database, and deletes the log beside it. It takes one
    /// with a single byte, as `echo` leaves it, for empty.
    fn check_not_truncated(&self, global: &GlobalOptions) -> anyhow::Result<()> {
        match self.file(global).and_then(|file| file.metadata().ok()) {
            Some(metadata) if metadata.is_file() && metadata.len() <= 1 => {
                Err(BadInput::of(format!(
                    "{} is damaged: it is empty. Move it aside with any -wal file, and then use \
                     `realmcast admin restore` or begin a new realm",
                    self.name(global)
                )))
            }
            _ => Ok(()),
        }
    }

    fn open_error(&self, error: StoreError, global: &GlobalOptions) -> anyhow::Error {
        match error {
            StoreError::UnknownUrl => BadInput::of(format!("--database: {error}")),
            error => {
                anyhow::Error::new(error).context(format!("{} cannot be opened", self.name(global)))
            }
        }
    }

    /// Its file, if it is an SQLite database.
    pub(crate) fn file(&self, global: &GlobalOptions) -> Option<PathBuf> {
        let Some(url) = &self.database else { return Some(global.data.join(DEFAULT_FILE)) };
        let rest = url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:"))?;
        let path = rest.split_once('?').map_or(rest, |(path, _)| path);
        Some(percent_decode_str(path).decode_utf8_lossy().into_owned().into())
    }
}
