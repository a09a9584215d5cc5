//! Where a request comes from, and how many may.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use axum::{
    extract::{ConnectInfo, FromRequestParts, Request},
    http::{HeaderMap, request::Parts},
    middleware::Next,
    response::Response,
};

use super::{Problem, State};
use crate::{Shared, rate::Household};

impl FromRequestParts<Arc<Shared>> for Household {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Result<Self, Problem> {
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
        let peer = peer.ok_or_else(|| Problem::unavailable("The request has no address."))?.0;
        Ok(client(peer.ip(), &parts.headers, &shared.trusted_proxies).into())
    }
}

/// This machine's own tools are not counted.
pub(super) async fn ration(
    shared: State,
    from: Household,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    if !from.is_local() {
        let admitted = shared.requests.lock().admit(from, std::time::Instant::now());
        admitted.map_err(|wait| {
            Problem::too_many("Too many requests have come from your address.", wait)
        })?;
    }
    Ok(next.run(request).await)
}

/// Each proxy adds its own peer to the end of the header. What stands before the first that is not
/// trusted could have been written by anyone.
fn client(peer: IpAddr, headers: &HeaderMap, trusted: &[ipnet::IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").into_iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
    let mut client = peer.to_canonical();
    while trusted.iter().any(|proxies| proxies.contains(&client))
        && let Some(earlier) = hops.next().and_then(address_in)
    {
        client = earlier.to_canonical();
    }
    client
}

/// Some proxies write the port too.
fn address_in(hop: &[u8]) -> Option<IpAddr> {
    let hop = std::str::from_utf8(hop).ok()?.trim();
    hop.parse().ok().or_else(|| Some(hop.parse::<SocketAddr>().ok()?.ip()))
}
