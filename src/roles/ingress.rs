//! How players' browsers reach a realm: HTTPS, proxies and relays.

use std::{
    net::{IpAddr, SocketAddr},
    path::PathBuf,
};

use clap::Args;
use ipnet::IpNet;
use orchestrator::{TlsCertificate, TurnRelays};

use crate::{output::BadInput, parsers, secrets};

#[derive(Args)]
pub(super) struct IngressOptions {
    /// Where the page and the API are also served over HTTPS
    #[arg(long, value_name = "ADDR", value_parser = parsers::address)]
    pub(super) https: Option<SocketAddr>,
    /// The certificate chain for --https, in PEM; it is read again when it changes
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// A reverse proxy, or a range of them, whose X-Forwarded-For names each player's address; repeat it for several
    #[arg(long, value_name = "IP|CIDR", value_delimiter = ',', value_parser = ip_range)]
    pub(super) trusted_proxy: Vec<IpNet>,
    /// A TURN relay for players who cannot reach a node, as turn:HOST:PORT; repeat it for several. It needs REALMCAST_TURN_SECRET
    #[arg(long, value_name = "URL", value_delimiter = ',', value_parser = turn_url)]
    turn: Vec<String>,
    #[arg(long, hide = true)]
    turn_secret: Option<String>,
    /// The most guests from one address who may play or wait [default: half of all places, from 2 to 16]
    #[arg(long, value_name = "N", value_parser = parsers::count)]
    pub(super) guests_per_address: Option<usize>,
}

impl IngressOptions {
    pub(super) fn certificate(&self) -> anyhow::Result<Option<TlsCertificate>> {
        match (self.https, &self.tls_cert, &self.tls_key) {
            (None, None, None) => Ok(None),
            (Some(_), Some(chain), Some(key)) => {
                TlsCertificate::read(chain, key).map(Some).map_err(BadInput::of)
            }
            _ => Err(BadInput::of("--https, --tls-cert and --tls-key go together; give all three")),
        }
    }

    pub(super) fn relays(&self) -> anyhow::Result<Option<TurnRelays>> {
        if self.turn.is_empty() {
            return Ok(None);
        }
        let missing = "--turn needs REALMCAST_TURN_SECRET, which is the relay's static-auth-secret";
        let secret = self.turn_secret.as_deref().ok_or_else(|| BadInput::of(missing))?;
        let secret = secrets::parse("REALMCAST_TURN_SECRET", secret)?;
        Ok(Some(TurnRelays { urls: self.turn.clone(), secret }))
    }
}

fn ip_range(text: &str) -> Result<IpNet, &'static str> {
    let one = text.parse().map(|ip: IpAddr| ip.to_canonical().into());
    one.or_else(|_| text.parse())
        .map_err(|_| "write an IP like 10.0.0.5, or a range like 10.0.0.0/8")
}

fn turn_url(text: &str) -> Result<String, &'static str> {
    let rest = text.strip_prefix("turn:").or_else(|| text.strip_prefix("turns:"));
    rest.filter(|rest| !rest.is_empty() && !rest.contains(['/', '@', ' ']))
        .map(|_| text.to_owned())
        .ok_or("write a relay like turn:turn.example:3478 or turns:turn.example:5349?transport=tcp")
}
