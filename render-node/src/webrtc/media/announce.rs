//! The addresses that a node gives to players as its ICE candidates.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    str::FromStr,
};

use tokio::net::lookup_host;

use super::udp;

/// An IP or a host's name, with or without a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AnnouncedAddress {
    host: String,
    port: Option<u16>,
}

impl FromStr for AnnouncedAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str =
            "write an IP or a host's name, with or without a port, like play.example.com:7500";
        let is_ip = text.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let (host, port) = match text.rsplit_once(':').filter(|_| !is_ip) {
            Some((host, port)) => (host, Some(port.parse().map_err(|_| FORM)?)),
            None => (text, None),
        };
        let host = host.trim_matches(['[', ']']);
        let is_name = host.chars().all(|one| one.is_ascii_alphanumeric() || "-._".contains(one));
        if host.is_empty() || !(is_name || host.parse::<IpAddr>().is_ok()) {
            return Err(FORM);
        }
        Ok(Self { host: host.to_owned(), port: port.filter(|port| *port != 0) })
    }
}

impl AnnouncedAddress {
    /// As `HOST:PORT`.
    pub fn with_default_port(&self, port: u16) -> String {
        let port = self.port.unwrap_or(port);
        match self.host.parse() {
            Ok(ip) => SocketAddr::new(ip, port).to_string(),
            Err(_) => format!("{}:{port}", self.host),
        }
    }

    /// Whether it may stand for other addresses later.
    pub(super) fn is_name(&self) -> bool {
        self.host.parse::<IpAddr>().is_err()
    }
}

pub(super) async fn candidates(
    bound: SocketAddr,
    announce: &[AnnouncedAddress],
) -> io::Result<Vec<SocketAddr>> {
    let can_receive = |ip: IpAddr| ip.is_ipv4() || bound.is_ipv6();
    let mut candidates = Vec::new();
    for announced @ AnnouncedAddress { host, port } in announce {
        let found = lookup_host((host.as_str(), port.unwrap_or(bound.port()))).await;
        let found =
            found.map_err(|error| io::Error::other(format!("--announce {host}: {error}")))?;
        candidates
            .extend(found.filter(|address| !announced.is_name() || can_receive(address.ip())));
    }
    if announce.is_empty() {
        let own =
            if bound.ip().is_unspecified() { udp::own_addresses()? } else { vec![bound.ip()] };
        let own = own.into_iter().filter(|ip| can_receive(*ip));
        candidates.extend(own.map(|ip| SocketAddr::new(ip, bound.port())));
    }
    if candidates.is_empty() || candidates.iter().any(|address| address.ip().is_unspecified()) {
        return Err(io::Error::other(
            "there is no address to give to players; name one with --announce",
        ));
    }
    Ok(candidates)
}
