//! What UDP and TCP share: opening a socket, and routing what arrives to its view.

use std::{collections::HashMap, io, net::SocketAddr, sync::Arc};

use parking_lot::Mutex;
use str0m::{ice::StunMessage, net::Protocol};
use tokio::sync::mpsc;

/// A browser's end of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RemoteEndpoint {
    pub(crate) protocol: Protocol,
    pub(crate) address: SocketAddr,
}

pub(super) type ReceivedDatagram = (RemoteEndpoint, Vec<u8>);
pub(super) type SharedRoutes = Arc<Mutex<RouteTable>>;

#[derive(Default)]
pub(super) struct RouteTable {
    /// By the ICE user name of the node's end.
    pub(super) views: HashMap<String, mpsc::Sender<ReceivedDatagram>>,
    pub(super) remotes: HashMap<RemoteEndpoint, String>,
    /// The sending end of each TCP connection.
    pub(super) streams: HashMap<SocketAddr, mpsc::Sender<Vec<u8>>>,
}

/// Hands a datagram to its view: an ICE check by the user that it names, any other by its source.
/// Says whether it had one.
pub(super) fn deliver(routes: &SharedRoutes, remote: RemoteEndpoint, bytes: &[u8]) -> bool {
    let check = StunMessage::parse(bytes).ok();
    let routes = routes.lock();
    let named = check.as_ref().and_then(StunMessage::split_username).map(|(ours, _)| ours);
    let user = named.or_else(|| routes.remotes.get(&remote).map(String::as_str));
    let view = user.and_then(|user| routes.views.get(user));
    view.map(|view| view.try_send((remote, bytes.to_vec()))).is_some()
}

/// A socket on `address`. `[::]` takes IPv4 as well, whatever the system's default.
pub(super) fn socket(address: SocketAddr, kind: socket2::Type) -> io::Result<socket2::Socket> {
    let socket = socket2::Socket::new(socket2::Domain::for_address(address), kind, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(kind == socket2::Type::STREAM)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    Ok(socket)
}

/// An IPv4 address as itself, and not in the form that a socket for both kinds gives it.
pub(super) fn canonical(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}
