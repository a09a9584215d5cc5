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

use super::transport::{RemoteEndpoint, canonical, socket};

pub(super) struct UdpPort {
    socket: UdpSocket,
    pub(super) address: SocketAddr,
}

impl UdpPort {
    pub(super) fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::from_std(socket(address, socket2::Type::DGRAM)?.into())?;
        Ok(Self { address: socket.local_addr()?, socket })
    }

    pub(super) async fn receive(&self, deliver: impl Fn(RemoteEndpoint, &[u8])) {
        let mut buffer = [0; 2048];
        loop {
            if let Ok((length, source)) = self.socket.recv_from(&mut buffer).await {
                let remote = RemoteEndpoint { protocol: Protocol::Udp, address: canonical(source) };
                deliver(remote, &buffer[..length]);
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
#[derive(Clone)]
pub(super) struct LocalOnlyPort {
    pub(super) port: Arc<UdpPort>,
    /// The latest first.
    sources: Arc<Mutex<VecDeque<SocketAddr>>>,
    own: Vec<IpAddr>,
}

impl LocalOnlyPort {
    /// Far more than the tabs of one machine.
    const REMEMBERED: usize = 256;

    pub(super) fn open() -> Option<Self> {
        let mut own = own_addresses().ok()?;
        own.retain(|ip| !ip.is_loopback());
        let ip = *own.iter().min_by_key(|ip| ip.is_ipv6())?;
        Some(Self {
            port: Arc::new(UdpPort::bind((ip, 0).into()).ok()?),
            sources: Arc::default(),
            own,
        })
    }

    pub(super) async fn receive(self, deliver: impl Fn(RemoteEndpoint, &[u8])) {
        let admit = |remote: RemoteEndpoint, bytes: &[u8]| {
            if !self.own.contains(&remote.address.ip()) {
                return;
            }
            if !self.knows(remote.address) {
                let mut sources = self.sources.lock();
                sources.truncate(Self::REMEMBERED - 1);
                sources.push_front(remote.address);
            }
            deliver(remote, bytes);
        };
        self.port.receive(admit).await
    }

    pub(super) fn knows(&self, address: SocketAddr) -> bool {
        self.sources.lock().contains(&address)
    }
}
