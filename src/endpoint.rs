//! The flags that say how a tool reaches a realm's HTTP API.

use std::path::PathBuf;

use api_client::Endpoint;
use clap::Args;

use crate::output::{BadInput, read};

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
