//! The cluster secret and the admin token: given, or kept in the data folder.

use std::{
    fs,
    io::{ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::Path,
};

use anyhow::Context;
use protocol::Secret;

use crate::{options::GlobalOptions, output::BadInput};

#[derive(Clone, Copy)]
pub(crate) enum SecretKind {
    Cluster,
    Admin,
}

impl SecretKind {
    /// Its variable, and its file in the data folder.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Cluster => ("REALMCAST_SECRET", "secret"),
            Self::Admin => ("REALMCAST_ADMIN_TOKEN", "admin-token"),
        }
    }

    /// For a command that connects to a realm.
    pub(crate) fn find(self, global: &GlobalOptions) -> anyhow::Result<Secret> {
        let (variable, file) = self.names();
        let missing = || {
            format!(
                "{variable} is not set, and {} does not exist. Set it, or pass the server's --data",
                global.data.join(file).display()
            )
        };
        self.look_up(global)?.ok_or_else(|| BadInput::of(missing()))
    }

    /// For a command that starts a realm.
    pub(crate) fn find_or_generate(self, global: &GlobalOptions) -> anyhow::Result<Secret> {
        if let Some(secret) = self.look_up(global)? {
            return Ok(secret);
        }
        let secret = Secret::generate();
        let (_, file_name) = self.names();
        let path = global.data.join(file_name);
        create_folder(&global.data)?;
        let file = fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path);
        file.and_then(|mut file| writeln!(file, "{}", secret.expose()))
            .with_context(|| format!("{} cannot be written", path.display()))?;
        Ok(secret)
    }

    fn look_up(self, global: &GlobalOptions) -> anyhow::Result<Option<Secret>> {
        let (variable, file) = self.names();
        let given =
            if matches!(self, Self::Cluster) { &global.secret } else { &global.admin_token };
        let path = global.data.join(file);
        let (source, text) = match (given, fs::metadata(&path)) {
            (Some(text), _) => (variable.to_owned(), text.clone()),
            (None, Ok(_)) => (path.display().to_string(), crate::output::read_text(&path)?),
            (None, Err(error)) if error.kind() == ErrorKind::NotFound => return Ok(None),
            (None, Err(error)) => {
                return Err(BadInput::of(format!("{} cannot be read: {error}", path.display())));
            }
        };
        parse(&source, &text).map(Some)
    }
}

/// `source` is the variable or the file that `text` came from.
pub(crate) fn parse(source: &str, text: &str) -> anyhow::Result<Secret> {
    text.parse().map_err(|error| BadInput::of(format!("{source} is too short: {error}")))
}

pub(crate) fn create_folder(folder: &Path) -> anyhow::Result<()> {
    let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.with_context(|| format!("the data folder {} cannot be made", folder.display()))
}
