//! The options that every command takes, and those with which a tool reaches a realm's HTTP API.

use std::path::PathBuf;

use api_client::Endpoint;
use clap::Args;

use crate::output::{BadInput, read};

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct GlobalOptions {
    /// A TOML file of settings, for whatever no flag or variable sets
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The folder with the database and the generated secrets
    #[arg(long, global = true, value_name = "DIR", default_value = "realmcast-data")]
    pub(crate) data: PathBuf,
    /// The folder in which baked zones are kept [default: realmcast in the user's cache folder]
    #[arg(long, global = true, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Print the result as one JSON document
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// How much to log: error, warn, info or debug
    #[arg(long, global = true, value_name = "LEVEL", default_value = "info")]
    pub(crate) log: String,
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub(crate) log_format: LogFormat,
    /// The id of the realm that this process belongs to [default: its database's, or that at --join]
    #[arg(long, global = true, value_name = "ID")]
    pub(crate) realm: Option<protocol::RealmId>,
    // Other users of a machine can read a command line, so these two are not advertised as flags.
    #[arg(long, global = true, hide = true)]
    pub(crate) secret: Option<String>,
    #[arg(long, global = true, hide = true)]
    pub(crate) admin_token: Option<String>,
}

impl GlobalOptions {
    /// The first variable is systemd's.
    pub(crate) fn cache_folder(&self) -> PathBuf {
        let under = |variable: &str, folder: &str| {
            Some(
                PathBuf::from(std::env::var_os(variable).filter(|path| !path.is_empty())?)
                    .join(folder),
            )
        };
        (self.cache.clone())
            .or_else(|| under("CACHE_DIRECTORY", ""))
            .or_else(|| under("XDG_CACHE_HOME", "realmcast"))
            .or_else(|| under("HOME", ".cache/realmcast"))
            .unwrap_or_else(|| self.data.join("cache"))
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
pub(crate) struct EndpointOptions {
    /// The orchestrator, or several with commas between
    #[arg(long, global = true, default_value = "http://127.0.0.1:8080")]
    url: String,
    /// Trust only this authority for https://, in PEM [default: the system's]
    #[arg(long, global = true, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// Send the token unencrypted, even to another machine
    #[arg(long, global = true)]
    allow_http: bool,
}

impl EndpointOptions {
    pub(crate) fn endpoint(&self) -> anyhow::Result<Endpoint> {
        let authority = self.ca_cert.as_deref().map(read).transpose();
        let authority = authority.map_err(|error| BadInput::of(format!("--ca-cert {error}")))?;
        Endpoint::new(&self.url, authority.as_deref(), self.allow_http).map_err(BadInput::of)
    }
}
