//! The cluster secret and the admin token: given, or kept in the data folder.

use std::{
    fs,
    io::{ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use anyhow::Context;
use protocol::Secret;

use crate::{options::GlobalOptions, output::BadInput};

/// Where to look for a secret.
pub(crate) struct SecretSource<'a> {
    variable: &'static str,
    given: Option<&'a str>,
    folder: &'a Path,
    file: PathBuf,
}

impl GlobalOptions {
    pub(crate) fn cluster_secret(&self) -> SecretSource<'_> {
        let given = self.secret.as_deref();
        let file = self.data.join("secret");
        SecretSource { variable: "REALMCAST_SECRET", given, folder: &self.data, file }
    }

    pub(crate) fn admin_token(&self) -> SecretSource<'_> {
        let given = self.admin_token.as_deref();
        let file = self.data.join("admin-token");
        SecretSource { variable: "REALMCAST_ADMIN_TOKEN", given, folder: &self.data, file }
    }
}

impl SecretSource<'_> {
    /// For a command that connects to a realm.
    pub(crate) fn find(&self) -> anyhow::Result<Secret> {
        self.look_up()?.ok_or_else(|| {
            let file = self.file.display();
            let cause = format!("{} is not set, and {file} does not exist", self.variable);
            BadInput::of(format!("{cause}. Set it, or pass the server's --data"))
        })
    }

    /// For a command that starts a realm.
    pub(crate) fn find_or_generate(&self) -> anyhow::Result<Secret> {
        if let Some(secret) = self.look_up()? {
            return Ok(secret);
        }
        let secret = Secret::generate();
        create_folder(self.folder)?;
        let file = fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(&self.file);
        file.and_then(|mut file| writeln!(file, "{}", secret.expose()))
            .with_context(|| format!("{} cannot be written", self.file.display()))?;
        Ok(secret)
    }

    fn look_up(&self) -> anyhow::Result<Option<Secret>> {
        match (self.given, fs::metadata(&self.file)) {
            (Some(text), _) => parse(self.variable, text).map(Some),
            (None, Err(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
            (None, _) => {
                parse(self.file.display(), &crate::output::read_text(&self.file)?).map(Some)
            }
        }
    }
}

/// `source` is the variable or the file that `text` came from.
pub(crate) fn parse(source: impl std::fmt::Display, text: &str) -> anyhow::Result<Secret> {
    text.parse().map_err(|error| BadInput::of(format!("{source} is too short: {error}")))
}

pub(crate) fn create_folder(folder: &Path) -> anyhow::Result<()> {
    let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.with_context(|| format!("the data folder {} cannot be made", folder.display()))
}
