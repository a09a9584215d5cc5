//! The one port through which all of a node's players are reached, by UDP or else by TCP.

mod announce;
mod tcp;
mod udp;

use std::{
    collections::HashMap,
    io,
    net::SocketAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;
use str0m::{ice::StunMessage, net::Protocol};
use tokio::{net::TcpListener, sync::mpsc};
use tokio_util::sync::CancellationToken;

pub use self::announce::Announced;
use self::udp::{Port, SideDoor};

/// Datagrams that may wait for one view. Further ones are lost, as they could be on the way.
const WAITING_DATAGRAMS: usize = 256;

/// Addresses that one view is reached at. A browser tries one for each of its interfaces.
const ADDRESSES_PER_VIEW: usize = 32;

/// Tries at a free port, whose number must be free for TCP as well.
const BINDING_ATTEMPTS: usize = 16;

/// How often an announced name is looked up, since a home's address changes without notice.
const LOOKUP_INTERVAL: Duration = Duration::from_secs(5);

/// A browser's end of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Remote {
    pub(super) protocol: Protocol,
    pub(super) address: SocketAddr,
}

type Datagram = (Remote, Vec<u8>);

#[derive(Default)]
struct Routes {
    /// By the ICE user name of the node's end.
    views: HashMap<String, mpsc::Sender<Datagram>>,
    remotes: HashMap<Remote, String>,
    /// The way out through each TCP connection.
    streams: HashMap<SocketAddr, mpsc::Sender<Vec<u8>>>,
}

pub(crate) struct MediaPort {
    udp: Port,
    candidates: Mutex<Vec<SocketAddr>>,
    side_door: OnceLock<Option<SideDoor>>,
    routes: Mutex<Routes>,
    closed: CancellationToken,
}

/// One view's datagrams, until it is dropped.
pub(super) struct Inlet {
    port: Arc<MediaPort>,
    user: String,
    remotes: Vec<Remote>,
    datagrams: mpsc::Receiver<Datagram>,
}

impl MediaPort {
    pub(crate) async fn open(address: SocketAddr, announce: &[Announced]) -> io::Result<Arc<Self>> {
        let (udp, listener) = bind(address)?;
        let port = Arc::new(Self {
            candidates: Mutex::new(announce::candidates(udp.address, announce).await?),
            udp,
            side_door: OnceLock::new(),
            routes: Mutex::default(),
            closed: CancellationToken::new(),
        });
        let for_udp = port.clone();
        let closed = port.closed.clone();
        tokio::spawn(closed.clone().run_until_cancelled_owned(async move {
            for_udp.udp.receive(|remote, bytes| _ = for_udp.deliver(remote, bytes)).await
        }));
        if announce.iter().any(Announced::is_name) {
            tokio::spawn(
                closed.clone().run_until_cancelled_owned(port.clone().follow(announce.to_vec())),
            );
        }
        tokio::spawn(closed.run_until_cancelled_owned(tcp::accept(port.clone(), listener)));
        Ok(port)
    }

    /// Where players are told to send.
    pub(crate) fn candidates(&self) -> Vec<SocketAddr> {
        self.candidates.lock().clone()
    }

    /// While a name cannot be looked up, its last addresses stand.
    async fn follow(self: Arc<Self>, announce: Vec<Announced>) {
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
    pub(super) fn side_door(self: &Arc<Self>) -> Option<SocketAddr> {
        let is_shut_in = self.candidates().iter().all(|address| address.ip().is_loopback());
        let open = || {
            let door = SideDoor::open()?;
            let port = self.clone();
            let receiving =
                door.clone().receive(move |remote, bytes| _ = port.deliver(remote, bytes));
            tokio::spawn(self.closed.clone().run_until_cancelled_owned(receiving));
            Some(door)
        };
        Some(is_shut_in.then(|| self.side_door.get_or_init(open))?.as_ref()?.address())
    }

    pub(super) fn inlet(self: &Arc<Self>, user: &str) -> Inlet {
        let (sender, datagrams) = mpsc::channel(WAITING_DATAGRAMS);
        self.routes.lock().views.insert(user.to_owned(), sender);
        Inlet { port: self.clone(), user: user.to_owned(), remotes: Vec::new(), datagrams }
    }

    pub(crate) fn close(&self) {
        self.closed.cancel();
    }

    /// Hands a datagram to its view: an ICE check by the user that it names, any other by its source.
    /// Says whether it had one.
    fn deliver(&self, remote: Remote, bytes: &[u8]) -> bool {
        let check = StunMessage::parse(bytes).ok();
        let routes = self.routes.lock();
        let named = check.as_ref().and_then(StunMessage::split_username).map(|(ours, _)| ours);
        let user = named.or_else(|| routes.remotes.get(&remote).map(String::as_str));
        let view = user.and_then(|user| routes.views.get(user));
        view.map(|view| view.try_send((remote, bytes.to_vec()))).is_some()
    }

    fn send(&self, Remote { protocol, address }: Remote, bytes: &[u8]) {
        match self.side_door.get().and_then(Option::as_ref) {
            _ if protocol != Protocol::Udp => {
                _ = self.routes.lock().streams.get(&address).map(|out| out.try_send(bytes.to_vec()))
            }
            Some(door) if door.has_heard(address) => door.send(address, bytes),
            _ => self.udp.send(address, bytes),
        }
    }
}

fn bind(address: SocketAddr) -> io::Result<(Port, TcpListener)> {
    let attempt = || Port::bind(address).and_then(|udp| Ok((tcp::listen(udp.address)?, udp)));
    let mut retries = (0..BINDING_ATTEMPTS).filter(|_| address.port() == 0).map(|_| attempt());
    let (listener, udp) = retries.find(Result::is_ok).unwrap_or_else(attempt)?;
    Ok((udp, listener))
}

/// A socket on `address`. `[::]` takes IPv4 as well, whatever the system's default.
fn socket(address: SocketAddr, kind: socket2::Type) -> io::Result<socket2::Socket> {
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
fn canonical(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}

impl Inlet {
    pub(super) async fn receive(&mut self) -> Option<Datagram> {
        self.datagrams.recv().await
    }

    /// Sends a datagram. WebRTC sends only to addresses that have proved themselves, so from now on
    /// what comes from there is this view's.
    pub(super) fn send(&mut self, destination: Remote, bytes: &[u8]) {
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

impl Drop for Inlet {
    fn drop(&mut self) {
        let mut routes = self.port.routes.lock();
        routes.views.remove(&self.user);
        routes.remotes.retain(|_, user| *user != self.user);
    }
}
