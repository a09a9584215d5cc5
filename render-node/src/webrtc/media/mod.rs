//! The one port through which all of a node's players are reached, by UDP or else by TCP.

mod announce;
mod tcp;
mod transport;
mod udp;

use std::{
    io,
    net::SocketAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;
use str0m::net::Protocol;
use tokio::{net::TcpListener, sync::mpsc};
use tokio_util::sync::CancellationToken;

pub use self::announce::AnnouncedAddress;
pub(super) use self::transport::RemoteEndpoint;
use self::{
    transport::{ReceivedDatagram, SharedRoutes},
    udp::{LocalOnlyPort, UdpPort},
};

/// Datagrams that may wait for one view. Further ones are lost, as they could be on the way.
const WAITING_DATAGRAMS: usize = 256;

/// Addresses that one view is reached at. A browser tries one for each of its interfaces.
const ADDRESSES_PER_VIEW: usize = 32;

/// Tries at a free port, whose number must be free for TCP as well.
const BINDING_ATTEMPTS: usize = 16;

/// How often an announced name is looked up, since a home's address changes without notice.
const LOOKUP_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct MediaPort {
    udp: UdpPort,
    candidates: Mutex<Vec<SocketAddr>>,
    local_port: OnceLock<Option<Arc<LocalOnlyPort>>>,
    routes: SharedRoutes,
    closed: CancellationToken,
}

/// One view's datagrams, until it is dropped.
pub(super) struct PeerSocket {
    port: Arc<MediaPort>,
    user: String,
    /// Those that its browser was given.
    pub(super) candidates: Vec<SocketAddr>,
    remotes: Vec<RemoteEndpoint>,
    pub(super) datagrams: mpsc::Receiver<ReceivedDatagram>,
}

impl MediaPort {
    pub(crate) async fn open(
        address: SocketAddr,
        announce: &[AnnouncedAddress],
    ) -> io::Result<Arc<Self>> {
        let (listener, udp) = bind(address)?;
        let port = Arc::new(Self {
            candidates: Mutex::new(announce::candidates(udp.address, announce).await?),
            udp,
            local_port: OnceLock::new(),
            routes: Arc::default(),
            closed: CancellationToken::new(),
        });
        let own = port.clone();
        port.spawn(async move { own.udp.receive(&own.routes, |_| true).await });
        if announce.iter().any(AnnouncedAddress::is_name) {
            port.spawn(port.clone().refresh_candidates(announce.to_vec()));
        }
        port.spawn(tcp::accept(listener, port.routes.clone(), port.closed.clone()));
        Ok(port)
    }

    /// Runs a task until the port is closed.
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(task));
    }

    /// Its ICE candidates.
    pub(crate) fn candidates(&self) -> Vec<SocketAddr> {
        self.candidates.lock().clone()
    }

    /// While a name cannot be looked up, its last addresses stand.
    async fn refresh_candidates(self: Arc<Self>, announce: Vec<AnnouncedAddress>) {
        loop {
            tokio::time::sleep(LOOKUP_INTERVAL).await;
            match announce::candidates(self.udp.address, &announce).await {
                Ok(candidates) => *self.candidates.lock() = candidates,
                Err(error) => {
                    tracing::warn!(%error, "the node announces the addresses that it had")
                }
            }
        }
    }

    /// A further UDP candidate for a browser that will not send to loopback, if the node is only
    /// there. It is opened when first needed.
    pub(super) fn local_port(&self) -> Option<SocketAddr> {
        let is_loopback_only = self.candidates().iter().all(|address| address.ip().is_loopback());
        let open = || {
            let local = Arc::new(LocalOnlyPort::open()?);
            self.spawn(local.clone().receive(self.routes.clone()));
            Some(local)
        };
        Some(is_loopback_only.then(|| self.local_port.get_or_init(open))?.as_ref()?.port.address)
    }

    pub(crate) fn close(&self) {
        self.closed.cancel();
    }

    fn send(&self, RemoteEndpoint { protocol, address }: RemoteEndpoint, bytes: &[u8]) {
        match self.local_port.get().and_then(Option::as_ref) {
            _ if protocol != Protocol::Udp => {
                _ = self.routes.lock().streams.get(&address).map(|out| out.try_send(bytes.to_vec()))
            }
            Some(local) if local.knows(address) => local.port.send(address, bytes),
            _ => self.udp.send(address, bytes),
        }
    }
}

fn bind(address: SocketAddr) -> io::Result<(TcpListener, UdpPort)> {
    let attempt = || UdpPort::bind(address).and_then(|udp| Ok((tcp::listen(udp.address)?, udp)));
    let mut retries = (0..BINDING_ATTEMPTS).filter(|_| address.port() == 0).map(|_| attempt());
    retries.find(Result::is_ok).unwrap_or_else(attempt)
}

impl PeerSocket {
    pub(super) fn new(port: &Arc<MediaPort>, user: String, candidates: Vec<SocketAddr>) -> Self {
        let (sender, datagrams) = mpsc::channel(WAITING_DATAGRAMS);
        port.routes.lock().views.insert(user.clone(), sender);
        Self { port: port.clone(), user, candidates, remotes: Vec::new(), datagrams }
    }

    /// Sends a datagram. WebRTC sends only to addresses that have proved themselves, so from now on
    /// what comes from there is this view's.
    pub(super) fn send(&mut self, destination: RemoteEndpoint, bytes: &[u8]) {
        let is_new =
            !self.remotes.contains(&destination) && self.remotes.len() < ADDRESSES_PER_VIEW;
        self.remotes.extend(is_new.then_some(destination));
        // Each answer to an ICE check takes the route back, should another view have claimed it.
        if is_new || (matches!(bytes, [0..=3, ..]) && self.remotes.contains(&destination)) {
            self.port.routes.lock().remotes.insert(destination, self.user.clone());
        }
        self.port.send(destination, bytes);
    }
}

impl Drop for PeerSocket {
    fn drop(&mut self) {
        let mut routes = self.port.routes.lock();
        routes.views.remove(&self.user);
        routes.remotes.retain(|_, user| *user != self.user);
    }
}
