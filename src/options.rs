//! The options that every command takes.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct GlobalOptions {
    /// A TOML file of settings, for whatever no flag or variable sets
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The folder with the database and the generated secrets
    #[arg(long, global = true, value_name = "DIR", default_value = "realmcast-data")]
    pub(crate) data: PathBuf,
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

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}
