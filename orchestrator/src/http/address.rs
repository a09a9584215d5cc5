//! The client's address, behind any trusted proxies, and the rate limits on it.

use std::{
    hash::Hash,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Instant,
};

use axum::{
    extract::{ConnectInfo, FromRequestParts, Request},
    http::{HeaderMap, request::Parts},
    middleware::Next,
    response::Response,
};
use parking_lot::Mutex;

use super::{Problem, Result, State};
use crate::{
    rate_limit::{AddressPrefix, FixedWindowLimiter},
    state::AppState,
};

impl FromRequestParts<Arc<AppState>> for AddressPrefix {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<AppState>) -> Result<Self> {
        let missing = || Problem::unavailable("The request has no address.");
        let peer: &ConnectInfo<SocketAddr> = parts.extensions.get().ok_or_else(missing)?;
        Ok(client(peer.ip(), &parts.headers, &state.settings.trusted_proxies).address.into())
    }
}

struct ClientAddress {
    address: IpAddr,
    /// Whether it sends forwarding headers without being a trusted proxy.
    claims_to_forward: bool,
}

/// Counts one use by `key`, or else refuses with `cause` and the time to wait.
pub(super) fn throttle<K: Eq + Hash>(
    limit: &Mutex<FixedWindowLimiter<K>>,
    key: K,
    cause: &str,
) -> Result<()> {
    limit.lock().check(key, Instant::now()).map_err(|wait| Problem::too_many(cause, wait))
}

pub(super) fn limit_attempts(state: &AppState, from: AddressPrefix) -> Result<()> {
    throttle(&state.account_limit, from, "Your address has tried too often.")
}

/// This machine's own tools are not counted.
pub(super) async fn limit_requests(
    state: State,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let client = client(peer.ip(), request.headers(), &state.settings.trusted_proxies);
    // Anyone on the internet can send such a header, and must not be able to raise an alarm.
    if client.claims_to_forward && is_private(client.address) {
        state.alarms.note_untrusted_proxy(client.address);
    }
    let from = AddressPrefix::from(client.address);
    if !from.is_local() {
        throttle(&state.request_limit, from, "Too many requests have come from your address.")?;
    }
    Ok(next.run(request).await)
}

/// Each proxy adds its own peer to the end of the header. What comes before the first that is not
/// trusted could have been written by anyone.
fn client(peer: IpAddr, headers: &HeaderMap, trusted: &[ipnet::IpNet]) -> ClientAddress {
    let lines = headers.get_all("x-forwarded-for").into_iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
    let mut client = peer.to_canonical();
    while trusted.iter().any(|proxies| proxies.contains(&client))
        && let Some(earlier) = hops.next().and_then(address_in)
    {
        client = earlier.to_canonical();
    }
    let has_other_header =
        ["forwarded", "x-real-ip"].iter().any(|name| headers.contains_key(*name));
    let is_unread = client == peer.to_canonical() && !headers.contains_key("x-forwarded-for");
    let claims_to_forward = hops.next().is_some() || (has_other_header && is_unread);
    ClientAddress { address: client, claims_to_forward }
}

fn is_private(address: IpAddr) -> bool {
    match address {
        // 100.64.0.0/10 is shared address space, which clusters use for their pods.
        IpAddr::V4(ip) => ip.is_private() || ip.is_loopback() || ip.to_bits() >> 22 == 0x191,
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_loopback(),
    }
}

/// Some proxies write the port too.
fn address_in(hop: &[u8]) -> Option<IpAddr> {
    let hop = std::str::from_utf8(hop).ok()?.trim();
    hop.parse().ok().or_else(|| Some(hop.parse::<SocketAddr>().ok()?.ip()))
}
