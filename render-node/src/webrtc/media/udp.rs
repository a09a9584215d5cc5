//! Media over UDP.

use std::{
    collections::VecDeque,
    io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use parking_lot::Mutex;
use str0m::net::Protocol;
use tokio::net::UdpSocket;

use super::transport::{RemoteEndpoint, SharedRoutes, canonical, deliver, socket};

pub(super) struct UdpPort {
    socket: UdpSocket,
    pub(super) address: SocketAddr,
}

impl UdpPort {
    pub(super) fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::from_std(socket(address, socket2::Type::DGRAM)?.into())?;
        Ok(Self { address: socket.local_addr()?, socket })
    }

    /// Delivers whatever comes from a source that `admit` accepts, for ever.
    pub(super) async fn receive(&self, routes: &SharedRoutes, admit: impl Fn(SocketAddr) -> bool) {
        let mut buffer = [0; 2048];
        loop {
            let Ok((length, source)) = self.socket.recv_from(&mut buffer).await else { continue };
            let remote = RemoteEndpoint { protocol: Protocol::Udp, address: canonical(source) };
            if admit(remote.address) {
                deliver(routes, remote, &buffer[..length]);
            }
        }
    }

    pub(super) fn send(&self, mut destination: SocketAddr, bytes: &[u8]) {
        if let (IpAddr::V4(ip), true) = (destination.ip(), self.address.is_ipv6()) {
            destination.set_ip(ip.to_ipv6_mapped().into());
        }
        _ = self.socket.try_send_to(bytes, destination);
    }
}

pub(super) fn own_addresses() -> io::Result<Vec<IpAddr>> {
    let interfaces = if_addrs::get_if_addrs()?.into_iter();
    Ok(interfaces.filter(|one| !one.is_link_local()).map(|one| one.ip()).collect())
}

/// A port on one of the machine's outer addresses that accepts only the machine itself.
///
/// Firefox never sends to a loopback candidate, and this lets it play without letting others in.
pub(super) struct LocalOnlyPort {
    pub(super) port: UdpPort,
    /// The latest first.
    sources: Mutex<VecDeque<SocketAddr>>,
    own: Vec<IpAddr>,
}

impl LocalOnlyPort {
    /// Far more than the tabs of one machine.
    const REMEMBERED: usize = 256;

    pub(super) fn open() -> Option<Self> {
        let mut own = own_addresses().ok()?;
        own.retain(|ip| !ip.is_loopback());
        let ip = *own.iter().min_by_key(|ip| ip.is_ipv6())?;
        Some(Self { port: UdpPort::bind((ip, 0).into()).ok()?, sources: Mutex::default(), own })
    }

    pub(super) async fn receive(self: Arc<Self>, routes: SharedRoutes) {
        let admit = |source: SocketAddr| {
            let is_own = self.own.contains(&source.ip());
            if is_own && !self.knows(source) {
                let mut sources = self.sources.lock();
                sources.truncate(Self::REMEMBERED - 1);
                sources.push_front(source);
            }
            is_own
        };
        self.port.receive(&routes, admit).await
    }

    pub(super) fn knows(&self, address: SocketAddr) -> bool {
        self.sources.lock().contains(&address)
    }
}
