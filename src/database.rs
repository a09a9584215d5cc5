//! The `--database` flag. Its URL may hold a password, so nothing here ever repeats it.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use percent_encoding::percent_decode_str;
use protocol::{RealmId, SigningKey};
use store::{Store, StoreError, sqlite_url};

use crate::{options::GlobalOptions, output::BadInput, secrets};

#[derive(Args)]
pub(crate) struct DatabaseOptions {
    /// The realm's database, as sqlite:PATH or postgres://USER:PASSWORD@HOST/NAME [default: realm.db
    /// in the data folder]
    #[arg(long, value_name = "URL", hide_default_value = true)]
    database: Option<String>,
}

pub(crate) struct Database {
    url: String,
    /// Its name in an error message.
    pub(crate) name: String,
    /// Its file, if it is an SQLite database.
    pub(crate) file: Option<PathBuf>,
    /// The data folder that holds it. `None` if `--database` names it.
    pub(crate) data_folder: Option<PathBuf>,
}

impl DatabaseOptions {
    pub(crate) fn locate(&self, global: &GlobalOptions) -> Database {
        let default = global.data.join("realm.db");
        let url = self.database.clone().unwrap_or_else(|| sqlite_url(&default));
        let file = self.database.as_deref().map_or(Some(default), sqlite_file);
        let name = file.as_ref().map(|file| format!("the database {}", file.display()));
        let name = name.unwrap_or_else(|| "the database".to_owned());
        let data_folder = self.database.is_none().then(|| global.data.clone());
        Database { url, name, file, data_folder }
    }
}

fn sqlite_file(url: &str) -> Option<PathBuf> {
    let rest = url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:"))?;
    let path = rest.split_once('?').map_or(rest, |(path, _)| path);
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned().into())
}

impl Database {
    /// Opens it, creating and migrating it as needed.
    pub(crate) async fn open(&self) -> Result<Store> {
        self.data_folder.as_deref().map(secrets::create_folder).transpose()?;
        Store::open(&self.url).await.map_err(|error| self.open_error(error))
    }

    /// Opens it for a realm's first process, and creates a realm if it holds none.
    pub(crate) async fn open_realm(&self, named: Option<RealmId>) -> Result<(Store, SigningKey)> {
        self.check_not_truncated()?;
        if let Some(realm) = named {
            self.key_of(realm, "which --realm names").await?;
        }
        let store = self.open().await?;
        store.check_integrity().await.map_err(|error| self.open_error(error))?;
        let key = store.ensure_realm_key().await.map_err(|error| self.open_error(error))?;
        Ok((store, key))
    }

    /// `None` if there is no such database. Nothing is created or migrated.
    pub(crate) async fn open_existing(&self) -> Result<Option<Store>> {
        self.check_not_truncated()?;
        match Store::open_existing(&self.url).await {
            Err(StoreError::Missing) => Ok(None),
            opened => opened.map(Some).map_err(|error| self.open_error(error)),
        }
    }

    /// The key of `realm`, which it must hold. `why` ends the error. Nothing is created or migrated.
    pub(crate) async fn key_of(&self, realm: RealmId, why: &str) -> Result<SigningKey> {
        let mut key = None;
        if let Some(store) = self.open_existing().await? {
            let read = store.realm_key().await;
            store.close().await;
            key = read.map_err(|error| self.open_error(error))?;
        }
        let admitted = realm.admit(key.as_ref().map(|key| key.public().realm()));
        admitted
            .map_err(|other| BadInput::of(format!("{} belongs to {other}, {why}", self.name)))?;
        Ok(key.expect("a database without a realm is not admitted"))
    }

    /// SQLite takes an empty file for a new database, and deletes the log beside it. It takes one
    /// with a single byte, as `echo` leaves it, for empty.
    fn check_not_truncated(&self) -> Result<()> {
        let metadata = self.file.as_ref().and_then(|file| file.metadata().ok());
        if metadata.is_some_and(|metadata| metadata.is_file() && metadata.len() <= 1) {
            return Err(BadInput::of(format!(
                "{} is damaged: it is empty. Move it aside with any -wal file, and then use \
                 `realmcast admin restore` or begin a new realm",
                self.name
            )));
        }
        Ok(())
    }

    fn open_error(&self, error: StoreError) -> anyhow::Error {
        match error {
            StoreError::UnknownUrl => BadInput::of(format!("--database: {error}")),
            error => anyhow::Error::new(error).context(format!("{} cannot be opened", self.name)),
        }
    }
}
