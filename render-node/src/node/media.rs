//! The one UDP port through which all of a node's players are reached.

use std::{collections::HashMap, io, net::SocketAddr, sync::Arc};

use parking_lot::Mutex;
use str0m::ice::StunMessage;
use tokio::{net::UdpSocket, sync::mpsc};
use tokio_util::sync::CancellationToken;

/// Datagrams that may wait for one view. Further ones are lost, as they could be on the way.
const WAITING_DATAGRAMS: usize = 256;

/// Addresses that one view is reached at. A browser tries one for each of its interfaces.
const ADDRESSES_PER_VIEW: usize = 32;

type Datagram = (SocketAddr, Vec<u8>);

#[derive(Default)]
struct Routes {
    /// By the ICE user name of the node's end.
    views: HashMap<String, mpsc::Sender<Datagram>>,
    addresses: HashMap<SocketAddr, String>,
}

pub(super) struct MediaPort {
    socket: UdpSocket,
    /// Where players are told to send.
    pub(super) candidates: Vec<SocketAddr>,
    routes: Mutex<Routes>,
    closed: CancellationToken,
}

/// One view's datagrams, until it is dropped.
pub(super) struct Inlet {
    port: Arc<MediaPort>,
    user: String,
    addresses: Vec<SocketAddr>,
    datagrams: mpsc::Receiver<Datagram>,
}

impl MediaPort {
    pub(super) async fn bind(address: SocketAddr, announce: &[SocketAddr]) -> io::Result<Self> {
        let socket = UdpSocket::bind(address).await?;
        let bound = socket.local_addr()?;
        let at = |ip| SocketAddr::new(ip, bound.port());
        let candidates = match announce {
            [] if bound.ip().is_unspecified() => {
                let interfaces = if_addrs::get_if_addrs()?
                    .into_iter()
                    .filter(|interface| !interface.is_link_local());
                interfaces
                    .map(|interface| interface.ip())
                    .filter(|ip| ip.is_ipv4() == bound.is_ipv4())
                    .map(at)
                    .collect()
            }
            [] => vec![bound],
            announce => announce
                .iter()
                .map(|address| if address.port() == 0 { at(address.ip()) } else { *address })
                .collect(),
        };
        if candidates.is_empty() || candidates.iter().any(|address| address.ip().is_unspecified()) {
            return Err(io::Error::other(
                "there is no address to give to players; name one with --announce",
            ));
        }
        Ok(Self { socket, candidates, routes: Mutex::default(), closed: CancellationToken::new() })
    }

    pub(super) fn inlet(self: &Arc<Self>, user: &str) -> Inlet {
        let (sender, datagrams) = mpsc::channel(WAITING_DATAGRAMS);
        self.routes.lock().views.insert(user.to_owned(), sender);
        Inlet { port: self.clone(), user: user.to_owned(), addresses: Vec::new(), datagrams }
    }

    /// Hands each datagram to its view: an ICE check by the user that it names, any other by its source.
    pub(super) async fn receive(self: Arc<Self>) {
        let mut buffer = [0; 2048];
        while let Some(received) =
            self.closed.run_until_cancelled(self.socket.recv_from(&mut buffer)).await
        {
            let Ok((length, source)) = received else { continue };
            let (bytes, routes) = (&buffer[..length], self.routes.lock());
            let check = StunMessage::parse(bytes).ok();
            let named = check.as_ref().and_then(StunMessage::split_username).map(|(ours, _)| ours);
            if let Some(view) = named
                .or_else(|| routes.addresses.get(&source).map(String::as_str))
                .and_then(|user| routes.views.get(user))
            {
                _ = view.try_send((source, bytes.to_vec()));
            }
        }
    }

    pub(super) fn close(&self) {
        self.closed.cancel();
    }
}

impl Inlet {
    pub(super) async fn receive(&mut self) -> Option<Datagram> {
        self.datagrams.recv().await
    }

    /// Sends a datagram. WebRTC sends only to addresses that have proved themselves, so from now on
    /// what comes from there is this view's.
    pub(super) fn send(&mut self, destination: SocketAddr, bytes: &[u8]) {
        if !self.addresses.contains(&destination) && self.addresses.len() < ADDRESSES_PER_VIEW {
            self.addresses.push(destination);
            self.port.routes.lock().addresses.insert(destination, self.user.clone());
        }
        _ = self.port.socket.try_send_to(bytes, destination);
    }
}

impl Drop for Inlet {
    fn drop(&mut self) {
        let mut routes = self.port.routes.lock();
        routes.views.remove(&self.user);
        routes.addresses.retain(|_, user| *user != self.user);
    }
}
